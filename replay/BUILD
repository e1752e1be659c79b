load("//tools/bazel:rules.bzl", "tandem_library", "tandem_package", "tandem_units")

tandem_library(
    name = "footprint",
    implementation_deps = [
        ":replay_sampler",
        "//base:args",
        "//base:memory",
        "//tensordict/encoding:folding",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
    deps = [
        ":replay_options",
        "//tensordict:container",
    ],
)

tandem_library(
    name = "prioritized_sampler",
    implementation_deps = [
        "//tensordict/layout:numbers",
        "//third_party/libtorch",
    ],
    deps = [
        ":replay_sampler",
        ":sum_tree",
    ],
)

tandem_library(
    name = "replay_buffer",
    implementation_deps = [
        ":footprint",
        ":held_rows",
        ":prioritized_sampler",
        ":replay_sampler",
        ":slice_sampler",
        ":storage",
        "//tensordict:shape_ops",
        "//tensordict/layout:numbers",
        "//third_party/libtorch",
    ],
    deps = [
        ":replay_options",
        "//modules:context",
        "//tensordict:container",
    ],
)

tandem_library(
    name = "replay_files",
    implementation_deps = [
        "//base:args",
        "//base:memory",
        "//base:status",
        "//base:text",
        "//base/files:file",
        "//tensordict:files",
        "//tensordict/encoding:codec",
        "//tensordict/encoding:folding",
        "//tensordict/layout:numbers",
        "//third_party/abseil",
    ],
    deps = [":replay_buffer"],
)

tandem_library(
    name = "replay_options",
    deps = [
        ":sampling",
        "//modules:transform",
    ],
)

tandem_library(name = "ring")

tandem_library(
    name = "sampling",
    deps = ["//tensordict:key"],
)

tandem_library(
    name = "slice_sampler",
    implementation_deps = [
        ":sum_tree",
        "//tensordict:shape_ops",
        "//tensordict/layout:numbers",
        "//third_party/libtorch",
    ],
    deps = [":replay_sampler"],
)

tandem_library(
    name = "storage",
    implementation_deps = [
        "//accelerator:transfer",
        "//base:status",
        "//tensordict:files",
        "//tensordict/core:same_layout",
        "//tensordict/core:traverse",
        "//tensordict/layout",
        "//tensordict/layout:direct_copy",
        "//tensordict/layout:numbers",
        "//third_party/libtorch",
    ],
    deps = [
        ":chunk_pool",
        ":ring",
        "//tensordict:container",
    ],
)

tandem_library(name = "sum_tree")

# What users depend on.
tandem_package(
    name = "replay",
    deps = [
        ":replay_buffer",
        ":replay_options",
        ":sampling",
        "//modules",
    ],
)

tandem_library(
    name = "chunk_pool",
    implementation_deps = ["//third_party/libtorch"],
    deps = ["//tensordict/encoding:folding"],
)

tandem_library(
    name = "held_rows",
    deps = [":storage"],
)

tandem_library(
    name = "replay_sampler",
    implementation_deps = [
        "//tensordict/layout:numbers",
        "//third_party/libtorch",
    ],
    deps = [
        ":ring",
        ":sampling",
        "//base:rng",
        "//tensordict:container",
    ],
)

tandem_units()
