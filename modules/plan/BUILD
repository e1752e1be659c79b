load("//tools/bazel:rules.bzl", "tandem_library", "tandem_units")

tandem_library(
    name = "fused_mlp",
    implementation_deps = [
        ":parallel",
        "//kernels:mlp",
        "//kernels:switch",
        "//modules/core:step_view",
        "//modules/func:layer",
        "//tensordict/layout:plain_tensor",
    ],
    torch_nn = True,
    deps = [
        ":mlp_layers",
        "//kernels:dense",
        "//modules:module",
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
    deps = ["//third_party/libtorch"],
)

tandem_library(
    name = "stages",
    implementation_deps = [
        "//modules:mlp",
        "//modules/core:module_specs",
        "//tensordict/layout:plain_tensor",
    ],
    torch_nn = True,
    deps = [
        ":fused_mlp",
        ":stock",
        "//kernels:normal",
        "//modules:module",
    ],
)

tandem_library(
    name = "stock",
    deps = ["//modules:module"],
)

tandem_library(
    name = "stock_steps",
    implementation_deps = [
        ":stages",
        "//kernels:action_values",
        "//kernels:categorical",
        "//kernels:normal",
        "//kernels:switch",
        "//modules/core:step_view",
        "//tensordict/layout:plain_tensor",
    ],
    deps = ["//modules:module"],
)

tandem_units()
