"""Packs the Python package, its extension and the libraries that torch does not bring."""

load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")
load("//tools/bazel:version.bzl", "VERSION")

# The extension for Python 3.11 is in it too, beside the one for the stable ABI.
_TAG = "cp311-abi3-manylinux_2_28_x86_64"

def _paths(files):
    return [file.path for file in files]

def _python_wheel(ctx):
    # A folder, which Bazel empties, so that no other version's wheel stays beside it.
    out = ctx.actions.declare_directory(ctx.label.name)
    compiled_in = [target[CcInfo].compilation_context.headers.to_list()[0] for target in ctx.attr.compiled_in]
    manifest = ctx.actions.declare_file(ctx.label.name + ".json")
    ctx.actions.write(manifest, json.encode({
        "compiled_in": _paths(compiled_in),
        "configs": _paths(ctx.files.configs),
        "extensions": _paths(ctx.files.extensions),
        "licence": ctx.file.licence.path,
        "package": _paths(ctx.files.package),
        "project": ctx.file.project.path,
        "robots": _paths(ctx.files.robots),
        "tag": _TAG,
        "version": VERSION,
        "worker": _paths(ctx.files.worker),
    }))
    ctx.actions.run(
        executable = ctx.file._python,
        arguments = [
            "-c",
            "import sys; sys.path.insert(0, 'tools/python'); import pack_wheel; pack_wheel.main()",
            manifest.path,
            "%s/tandem-%s-%s.whl" % (out.path, VERSION, _TAG),
        ],
        inputs = [manifest, ctx.file.licence, ctx.file.project] + compiled_in + ctx.files._scripts +
                 ctx.files.configs + ctx.files.extensions + ctx.files.package + ctx.files.robots + ctx.files.worker,
        outputs = [out],
        # It reads the libraries where they are installed.
        execution_requirements = {"local": "", "no-cache": ""},
        mnemonic = "Pack",
        use_default_shell_env = True,
    )
    return DefaultInfo(files = depset([out]))

python_wheel = rule(
    implementation = _python_wheel,
    attrs = {
        "compiled_in": attr.label_list(doc = "Libraries inside the extension, for their licences.", providers = [CcInfo]),
        "configs": attr.label(allow_files = True),
        "extensions": attr.label_list(allow_files = True),
        "licence": attr.label(allow_single_file = True),
        "package": attr.label(allow_files = True),
        "project": attr.label(doc = "pyproject.toml.", allow_single_file = True),
        "robots": attr.label(allow_files = True),
        "worker": attr.label(doc = "The modules that become tandem._worker.", allow_files = True),
        "_python": attr.label(default = "@tandem_packager//:python", allow_single_file = True),
        "_scripts": attr.label(default = "//tools/python:packaging"),
    },
)
