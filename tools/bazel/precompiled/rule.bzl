"""Precompiled headers for gcc, which spare each file about three seconds of reading libtorch."""

load("@rules_cc//cc/common:cc_common.bzl", "cc_common")
load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")

_TOOLCHAIN = "@bazel_tools//tools/cpp:toolchain_type"

def _precompiled_header(ctx):
    header = ctx.actions.declare_file(ctx.label.name + ".h")
    compiled = ctx.actions.declare_file(ctx.label.name + ".h.gch")
    ctx.actions.write(header, "".join(["#include \"%s\"\n" % name for name in ctx.attr.headers]))

    libraries = cc_common.merge_cc_infos(cc_infos = [dep[CcInfo] for dep in ctx.attr.deps])
    context = libraries.compilation_context
    toolchain = ctx.toolchains[_TOOLCHAIN]
    toolchain = getattr(toolchain, "cc", toolchain)
    features = cc_common.configure_features(ctx = ctx, cc_toolchain = toolchain)

    # gcc uses the result only for files that are compiled with the same flags.
    flags = ctx.fragments.cpp.copts + ctx.fragments.cpp.cxxopts + ctx.attr.copts
    variables = cc_common.create_compile_variables(
        cc_toolchain = toolchain,
        feature_configuration = features,
        source_file = header.path,
        output_file = compiled.path,
        user_compile_flags = flags + ["-x", "c++-header"],
        include_directories = context.includes,
        quote_include_directories = context.quote_includes,
        system_include_directories = context.system_includes,
        preprocessor_defines = context.defines,
        use_pic = True,
    )
    ctx.actions.run(
        executable = cc_common.get_tool_for_action(
            feature_configuration = features,
            action_name = "c++-compile",
        ),
        arguments = cc_common.get_memory_inefficient_command_line(
            feature_configuration = features,
            action_name = "c++-compile",
            variables = variables,
        ),
        inputs = depset([header], transitive = [context.headers, toolchain.all_files]),
        outputs = [compiled],
        mnemonic = "CppPrecompile",
    )
    own = cc_common.create_compilation_context(headers = depset([header, compiled]))
    return [
        DefaultInfo(files = depset([header])),
        cc_common.merge_cc_infos(cc_infos = [CcInfo(compilation_context = own), libraries]),
    ]

precompiled_header = rule(
    implementation = _precompiled_header,
    doc = "Makes NAME.h, for `-include`, and beside it NAME.h.gch, which gcc then reads instead.",
    attrs = {
        "copts": attr.string_list(),
        "deps": attr.label_list(providers = [CcInfo]),
        "headers": attr.string_list(doc = "As they are included."),
    },
    fragments = ["cpp"],
    toolchains = [_TOOLCHAIN],
)
