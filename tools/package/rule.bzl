"""Packs the program, the library and all that they load into one archive."""

load("@rules_cc//cc/common:cc_common.bzl", "cc_common")
load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")
load("//tools/bazel:version.bzl", "VERSION")

_TOOLCHAIN = "@bazel_tools//tools/cpp:toolchain_type"

def _merged(targets):
    return cc_common.merge_cc_infos(cc_infos = [target[CcInfo] for target in targets])

def _part_of(owner):
    return {"cli": "main", "envs/mujoco": "mujoco"}.get(owner.package, "tandem")

def _distribution(ctx):
    objects = {"main": [], "mujoco": [], "tandem": []}
    link_flags = []
    for linked in _merged(ctx.attr.libraries).linking_context.linker_inputs.to_list():
        link_flags.extend(linked.user_link_flags)
        for library in linked.libraries:
            objects[_part_of(linked.owner)].extend(library.pic_objects or library.objects or [])

    own = _merged(ctx.attr.libraries).compilation_context
    shipped = _merged(ctx.attr.shipped_headers).compilation_context
    compiled_in = [
        target[CcInfo].compilation_context.headers.to_list()[0]
        for target in ctx.attr.compiled_in
    ]
    toolchain = ctx.toolchains[_TOOLCHAIN]
    toolchain = getattr(toolchain, "cc", toolchain)

    manifest = ctx.actions.declare_file(ctx.label.name + ".json")
    ctx.actions.write(manifest, json.encode({
        "ar": toolchain.ar_executable,
        "cmake": ctx.file._cmake.path,
        "compiled_in": [file.path for file in compiled_in],
        "configs": [file.path for file in ctx.files.configs],
        "defines": shipped.defines.to_list(),
        "headers": [file.path for file in shipped.headers.to_list()],
        "include_roots": depset(
            transitive = [shipped.system_includes, shipped.includes, shipped.quote_includes],
        ).to_list(),
        "licence": ctx.file.licence.path,
        "link_flags": link_flags,
        "objects": {part: [file.path for file in files] for part, files in objects.items()},
        "own_headers": [file.path for file in own.headers.to_list() if file.is_source and not file.owner.workspace_name],
        "program": ctx.executable.program.path,
        "robots": [file.path for file in ctx.files.robots],
        "version": VERSION,
    }))
    ctx.actions.run(
        executable = ctx.file._python,
        arguments = [
            "-c",
            "import sys; sys.path.insert(0, 'tools/python'); import package; package.main()",
            manifest.path,
            ctx.outputs.out.path,
        ],
        inputs = depset(
            [manifest, ctx.file._cmake, ctx.file.licence, ctx.executable.program] +
            ctx.files._scripts + ctx.files.configs + ctx.files.robots +
            [file for files in objects.values() for file in files],
            transitive = [own.headers, shipped.headers],
        ),
        outputs = [ctx.outputs.out],
        # It reads the libraries where they are installed, and its result would crowd the cache.
        execution_requirements = {"local": "", "no-cache": ""},
        mnemonic = "Pack",
        use_default_shell_env = True,
    )

distribution = rule(
    implementation = _distribution,
    attrs = {
        "compiled_in": attr.label_list(doc = "Header-only libraries, for their licences.", providers = [CcInfo]),
        "configs": attr.label(allow_files = True),
        "libraries": attr.label_list(doc = "Their objects make the static libraries.", providers = [CcInfo]),
        "licence": attr.label(allow_single_file = True),
        "out": attr.output(),
        "program": attr.label(executable = True, cfg = "target"),
        "robots": attr.label(allow_files = True),
        "shipped_headers": attr.label_list(doc = "What the public headers include.", providers = [CcInfo]),
        "_cmake": attr.label(default = ":TandemConfig.cmake.in", allow_single_file = True),
        "_python": attr.label(default = "@tandem_packager//:python", allow_single_file = True),
        "_scripts": attr.label(default = "//tools/python:packaging"),
    },
    toolchains = [_TOOLCHAIN],
)
