load("//tools/bazel:rules.bzl", "tandem_test")

tandem_test(
    name = "kernels_test",
    srcs = [
        "activation_test.cc",
        "arrays_test.cc",
    ],
    deps = [
        "//kernels:activation",
        "//kernels:arrays",
        "//kernels:matmul",
        "//modules/fused:mlp_layers",
        "//tests/support:kernel_paths",
        "//tests/support:tensors",
        "//third_party/libtorch",
    ],
)
