load("//tools/bazel:rules.bzl", "tandem_library", "tandem_test")

tandem_library(
    name = "numbered_rows",
    testonly = True,
    deps = [
        "//replay:replay_buffer",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "replay_test",
    size = "medium",
    srcs = [
        "replay_buffer_test.cc",
        "replay_files_test.cc",
        "sampling_test.cc",
        "sum_tree_test.cc",
    ],
    tags = ["threaded"],
    deps = [
        ":numbered_rows",
        "//base:memory",
        "//base:rng",
        "//envs/transforms:casts",
        "//replay:footprint",
        "//replay:replay_buffer",
        "//replay:replay_files",
        "//replay:storage",
        "//replay:sum_tree",
        "//tensordict:files",
        "//tensordict:shape_ops",
        "//tests/support:expect",
        "//tests/support:files",
        "//tests/support:stacked_steps",
        "//tests/support:tensors",
        "//tests/support/device:test_device",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)
