load("//tools/bazel:rules.bzl", "tandem_library", "tandem_package")

tandem_library(
    name = "prioritized_sampler",
    deps = [
        ":sampler",
        ":sum_tree",
        "//tensordict/layout:numbers",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "replay_buffer",
    deps = [
        ":footprint",
        ":prioritized_sampler",
        ":replay_options",
        ":sampler",
        ":slice_sampler",
        ":storage",
        "//modules:context",
        "//tensordict:container",
        "//tensordict:shape_ops",
        "//tensordict/layout:numbers",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "ring",
)

tandem_library(
    name = "sampler",
    deps = [
        ":ring",
        ":sampling",
        "//base:rng",
        "//tensordict:container",
        "//tensordict/layout:numbers",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "sampling",
    deps = ["//tensordict:key"],
)

tandem_library(
    name = "slice_sampler",
    deps = [
        ":sampler",
        ":sum_tree",
        "//tensordict:shape_ops",
        "//tensordict/layout:numbers",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "storage",
    deps = [
        ":ring",
        "//base:status",
        "//tensordict:container",
        "//tensordict:files",
        "//tensordict/core:same_layout",
        "//tensordict/layout",
        "//tensordict/layout:direct_copy",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "sum_tree",
)

tandem_library(
    name = "replay_files",
    deps = [
        ":replay_buffer",
        "//base:args",
        "//base:file",
        "//base:status",
        "//base:text",
        "//tensordict:files",
        "//tensordict/layout:numbers",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "footprint",
    deps = [
        ":replay_options",
        ":sampler",
        "//base:args",
        "//base:memory",
        "//tensordict:container",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "replay_options",
    deps = [
        ":sampling",
        "//modules:transform",
    ],
)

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
