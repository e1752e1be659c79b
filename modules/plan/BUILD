load("//tools/bazel:rules.bzl", "tandem_library")

tandem_library(
    name = "fused_mlp",
    deps = [
        ":mlp_layers",
        ":parallel",
        "//kernels:dense",
        "//kernels:mlp",
        "//kernels:switch",
        "//modules:module",
        "//modules/core:step_view",
        "//modules/func:layer",
        "//tensordict/layout:plain_tensor",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "parallel",
    deps = ["//third_party/libtorch"],
)

tandem_library(
    name = "stages",
    deps = [
        ":fused_mlp",
        ":stock",
        "//kernels:normal",
        "//modules:mlp",
        "//modules:module",
        "//tensordict/layout:plain_tensor",
    ],
)

tandem_library(
    name = "stock_steps",
    deps = [
        ":stages",
        "//kernels:action_values",
        "//kernels:categorical",
        "//kernels:normal",
        "//kernels:switch",
        "//modules:module",
        "//modules/core:step_view",
        "//tensordict/layout:plain_tensor",
    ],
)

tandem_library(
    name = "stock",
    deps = ["//modules:module"],
)

tandem_library(
    name = "mlp_layers",
    deps = [
        "//kernels:activation",
        "//third_party/libtorch",
    ],
)
