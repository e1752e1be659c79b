load("//tools/bazel:rules.bzl", "tandem_library")

tandem_library(
    name = "flat_parameters",
    deps = [
        "//base:bytes",
        "//tensordict:container",
        "//tensordict/layout",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "global_generator",
    deps = [
        "//base:rng",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "step_view",
    deps = ["//tensordict:container"],
)

tandem_library(
    name = "step_through",
    deps = [
        "//modules:module",
        "//tensordict:shape_ops",
        "//tensordict/layout",
        "//third_party/libtorch",
    ],
)

exports_files(
    [
        "in_place.h",
        "module_clone.cc",
        "module_print.cc",
        "module_specs.cc",
        "module_specs.h",
        "module_tensors.cc",
        "module_tensors.h",
        "network.cc",
        "network.h",
        "torch_members.cc",
        "torch_members.h",
    ],
    visibility = ["//modules:__pkg__"],
)
