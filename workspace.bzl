"""What a WORKSPACE that depends on Tandem calls."""

load("//third_party/conda:repositories.bzl", "conda_gcc", "conda_libraries", "conda_mujoco")
load("//third_party/libtorch:repository.bzl", "libtorch")

# buildifier: disable=unnamed-macro
def tandem_dependencies():
    """Declares Tandem's default libraries and compiler, each set up only once a target needs it.

    Their names all start with "tandem_". It declares no rule set and registers no toolchain.
    """
    conda_gcc(name = "tandem_gcc")
    conda_libraries(name = "tandem_conda")
    conda_mujoco(name = "tandem_mujoco")
    libtorch(name = "tandem_libtorch")
