load("//tools/bazel:rules.bzl", "tandem_test")

tandem_test(
    name = "codec_test",
    deps = [
        "//base:rng",
        "//tensordict:codec",
        "//tests/support:expect",
        "//tests/support:tensors",
        "//tests/support:test_device",
        "//third_party/abseil",
    ],
)

tandem_test(
    name = "indexing_test",
    deps = [
        "//tensordict:indexing",
        "//tests/support:expect",
        "//tests/support:tensors",
        "//tests/support:test_device",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "shape_ops_test",
    deps = [
        "//tensordict:indexing",
        "//tensordict:shape_ops",
        "//tests/support:expect",
        "//tests/support:tensors",
        "//tests/support:test_device",
    ],
)

tandem_test(
    name = "tensordict_test",
    deps = [
        "//tensordict:container",
        "//tests/support:expect",
        "//tests/support:tensors",
        "//tests/support:test_device",
        "//third_party/libtorch",
    ],
)
