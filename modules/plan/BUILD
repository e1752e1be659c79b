load("//tools/bazel:rules.bzl", "tandem_library", "tandem_units")

tandem_library(
    name = "mlp_layers",
    deps = [
        "//kernels:activation",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "parallel",
    deps = [
        "//kernels:matmul",
        "//third_party/libtorch",
    ],
)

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
        ":parallel",
        ":plan",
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
    name = "mlp_node",
    implementation_deps = [
        ":fused_node",
        ":parallel",
        "//kernels:layer_norm",
        "//kernels:switch",
        "//modules/func:layer",
        "//tensordict/layout:plain_tensor",
    ],
    deps = [
        ":mlp_layers",
        "//kernels:mlp",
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
        ":parallel",
        ":pass",
        ":plan",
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
        ":parallel",
        ":plan",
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

tandem_library(
    name = "fused_node",
    implementation_deps = [
        "//tensordict/layout:plain_tensor",
    ],
    deps = [
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "conv_node",
    implementation_deps = [
        ":fused_node",
        ":mlp_layers",
        ":parallel",
        "//kernels:convolution",
        "//kernels:switch",
        "//tensordict/layout:plain_tensor",
    ],
    deps = [
        "//third_party/libtorch",
    ],
)

tandem_units()
