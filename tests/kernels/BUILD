load("//tools/bazel:rules.bzl", "tandem_test")

tandem_test(
    name = "activation_test",
    deps = [
        "//kernels:activation",
        "//kernels:matmul",
        "//modules/fused:mlp_layers",
        "//tests/support:kernel_paths",
        "//tests/support:tensors",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "arrays_test",
    deps = [
        "//kernels:arrays",
        "//tests/support:kernel_paths",
    ],
)
