load("//tools/bazel:rules.bzl", "tandem_test")

tandem_test(
    name = "accelerator_test",
    srcs = [
        "captured_step_test.cc",
        "transfer_test.cc",
    ],
    deps = [
        "//accelerator:captured_step",
        "//accelerator:generators",
        "//accelerator:host_values",
        "//accelerator:transfer",
        "//tensordict:value_ops",
        "//tests/support:tensors",
        "//tests/support/device:test_device",
        "//third_party/libtorch",
    ],
)
