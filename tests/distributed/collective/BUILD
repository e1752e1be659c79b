load("//tools/bazel:rules.bzl", "tandem_test")

tandem_test(
    name = "group_options_test",
    deps = [
        "//distributed/collective:group_options",
        "//tests/support:expect",
    ],
)

tandem_test(
    name = "group_test",
    tags = ["threaded"],
    deps = [
        "//distributed/collective:group",
        "//tensordict:shape_ops",
        "//tests/support:expect",
        "//tests/support:ranks",
        "//tests/support:tensors",
        "//tests/support/device:test_device",
        "//third_party/abseil",
    ],
)

tandem_test(
    name = "nccl_test",
    deps = [
        "//distributed/collective:nccl",
        "//tests/support:expect",
    ],
)

tandem_test(
    name = "sums_test",
    tags = ["threaded"],
    deps = [
        "//distributed/collective:backend",
        "//distributed/collective:sums",
        "//tests/support:expect",
        "//tests/support:ranks",
        "//tests/support:tensors",
        "//third_party/libtorch",
    ],
)
