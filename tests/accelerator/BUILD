load("//tools/bazel:rules.bzl", "tandem_test")

tandem_test(
    name = "captured_step_test",
    deps = [
        "//accelerator:captured_step",
        "//accelerator:generators",
        "//accelerator:host_values",
        "//accelerator:transfer",
        "//tests/support:tensors",
        "//tests/support/device:test_device",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "transfer_test",
    deps = [
        "//accelerator:transfer",
        "//tensordict:value_ops",
        "//tests/support/device:test_device",
        "//third_party/libtorch",
    ],
)
