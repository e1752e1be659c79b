load("//tools/bazel:rules.bzl", "tandem_test")

tandem_test(
    name = "collective_test",
    size = "medium",
    srcs = [
        "group_options_test.cc",
        "group_test.cc",
        "nccl_test.cc",
        "sums_test.cc",
    ],
    tags = ["threaded"],
    deps = [
        "//distributed/collective:backend",
        "//distributed/collective:group",
        "//distributed/collective:group_options",
        "//distributed/collective:nccl",
        "//distributed/collective:sums",
        "//tensordict:shape_ops",
        "//tests/support:expect",
        "//tests/support:ranks",
        "//tests/support:tensors",
        "//tests/support/device:test_device",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)
