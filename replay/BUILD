load("//tools/bazel:rules.bzl", "tandem_library", "tandem_package")

tandem_library(
    name = "prioritized_sampler",
    deps = [
        ":sampler",
        ":sum_tree",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "replay_buffer",
    deps = [
        ":prioritized_sampler",
        ":sampler",
        ":sampling",
        ":slice_sampler",
        ":storage",
        "//base:args",
        "//base:memory",
        "//modules:context",
        "//modules:transform",
        "//tensordict:container",
        "//tensordict:shape_ops",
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
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "storage",
    deps = [
        ":ring",
        "//base:args",
        "//base:memory",
        "//base:status",
        "//tensordict:container",
        "//tensordict:direct_copy",
        "//tensordict:files",
        "//tensordict:layout",
        "//tensordict:same_layout",
        "//third_party/abseil",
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
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)

# What users depend on.
tandem_package(
    name = "replay",
    deps = [
        ":replay_buffer",
        ":sampling",
        "//modules",
    ],
)
