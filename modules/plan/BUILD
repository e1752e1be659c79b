load("//tools/bazel:rules.bzl", "tandem_library", "tandem_units")

tandem_library(
    name = "pass",
    srcs = [
        "opaque_steps.cc",
        "pass.cc",
    ],
    implementation_deps = [
        "//kernels:matmul",
        "//tensordict/layout",
        "//tensordict/layout:plain_tensor",
        "//third_party/libtorch",
    ],
    deps = [
        ":feed",
        ":plan",
        "//modules/fused:parallel",
        "//third_party/highway",
    ],
)

tandem_library(
    name = "plan",
    deps = [
        ":operation",
        "//modules:module",
    ],
)

tandem_library(
    name = "operation",
    deps = [
        "//kernels:dense",
        "//modules:module",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "inference",
    implementation_deps = [
        ":executor",
        ":lowering",
        "//modules/core:step_view",
        "//tensordict/layout",
        "//third_party/libtorch",
    ],
    deps = [
        "//modules:module",
    ],
)

tandem_library(
    name = "executor",
    implementation_deps = [
        "//kernels:switch",
        "//tensordict/layout:plain_tensor",
    ],
    deps = [
        ":feed",
        ":pass",
        ":plan",
        "//modules/fused:parallel",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "feed",
    implementation_deps = [
        "//tensordict/layout:plain_tensor",
        "//third_party/libtorch",
    ],
    deps = [
        ":plan",
        "//modules/fused:parallel",
    ],
)

tandem_library(
    name = "lowering",
    implementation_deps = [
        "//base:status",
        "//kernels:switch",
        "//modules/core:global_generator",
        "//modules/core:module_specs",
        "//modules/core:module_tensors",
        "//tensordict/layout",
        "//tensordict/layout:plain_tensor",
    ],
    deps = [
        ":plan",
        "//modules:module",
        "//third_party/libtorch",
    ],
)

tandem_units()
