load("//tools/bazel:rules.bzl", "tandem_library", "tandem_package")

tandem_library(
    name = "adam",
    deps = [
        "//kernels:adam",
        "//kernels:switch",
        "//modules:flat_parameters",
        "//tensordict:container",
        "//tensordict:restore",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "gae",
    deps = [
        "//modules:module",
        "//tensordict:container",
        "//tensordict:layout",
        "//tensordict:shape_ops",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "ppo_loss",
    deps = [
        "//modules:module",
        "//tensordict:container",
        "//third_party/libtorch",
    ],
)

tandem_library(name = "schedule")

# What users depend on.
tandem_package(
    name = "objectives",
    deps = [
        ":adam",
        ":gae",
        ":ppo_loss",
        ":schedule",
        "//modules",
    ],
)
