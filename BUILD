load("//tools/package:rule.bzl", "distribution")
load("//tools/package:wheel.bzl", "python_wheel")

distribution(
    name = "dist",
    out = "tandem.tar.gz",
    compiled_in = [
        "//third_party/asio",
        "//third_party/cli11",
        "//third_party/nlohmann_json",
    ],
    configs = "//configs",
    libraries = [
        "//cli:main",
        "//distributed",
        "//envs/mujoco",
        "//trainers",
    ],
    licence = "LICENSE",
    program = "//cli:tandem",
    robots = "@tandem_mujoco//:robots",
    shipped_headers = [
        "//third_party/abseil",
        "//third_party/libtorch",
        "//third_party/nlohmann_json",
    ],
    tags = ["manual"],
)

python_wheel(
    name = "wheel",
    compiled_in = [
        "//third_party/asio",
        "//third_party/cli11",
        "//third_party/nlohmann_json",
        "@tandem_nanobind//:nanobind",
    ],
    configs = "//configs",
    extensions = [
        "//python/extension:_core.abi3.so",
        "//python/extension:_core.cpython-311-x86_64-linux-gnu.so",
    ],
    licence = "LICENSE",
    package = "//python:package",
    project = "pyproject.toml",
    robots = "@tandem_mujoco//:robots",
    visibility = ["//tests:__subpackages__"],
    worker = "//envs/gym:worker",
)

# Tests keep these in step with the code.
exports_files(
    [
        "MODULE.bazel",
        "bazelw",
        "docs/config.md",
    ],
    visibility = ["//tests:__subpackages__"],
)

filegroup(
    name = "manual",
    srcs = glob([
        "*.md",
        "docs/**/*.md",
    ]),
    visibility = ["//tests:__subpackages__"],
)
