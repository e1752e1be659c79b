load("//tools/bazel:rules.bzl", "tandem_test")

tandem_test(
    name = "model_test",
    deps = [
        "//modules:mlp_model",
        "//modules:model",
        "//modules:weights",
        "//tests/support:expect",
        "//tests/support:tensors",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "mlp_test",
    deps = [
        "//modules:mlp",
        "//tests/support:expect",
        "//tests/support:kernel_paths",
        "//tests/support:tensors",
        "//tests/support:test_device",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "module_test",
    deps = [
        "//modules:mlp",
        "//modules:module",
        "//modules:sequential",
        "//modules:weights",
        "//modules:wrap",
        "//tests/support:expect",
        "//tests/support:tensors",
        "//tests/support:test_device",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "policies_test",
    deps = [
        "//modules:distributions",
        "//modules:policies",
        "//modules:sequential",
        "//tests/support:expect",
        "//tests/support:tensors",
        "//tests/support:test_device",
        "//third_party/libtorch",
    ],
)
