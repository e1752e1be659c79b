load("//tools/bazel:rules.bzl", "tandem_library", "tandem_units")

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

tandem_units()
