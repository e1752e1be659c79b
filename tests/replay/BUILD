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
    name = "replay_buffer_test",
    tags = ["threaded"],
    deps = [
        ":numbered_rows",
        "//base:memory",
        "//envs/transforms:casts",
        "//replay:footprint",
        "//replay:replay_buffer",
        "//tensordict:files",
        "//tensordict:shape_ops",
        "//tests/support:expect",
        "//tests/support:files",
        "//tests/support:tensors",
        "//tests/support/device:test_device",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "sampling_test",
    deps = [
        ":numbered_rows",
        "//replay:replay_buffer",
        "//tests/support:expect",
        "//tests/support:tensors",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "sum_tree_test",
    deps = [
        "//base:rng",
        "//replay:sum_tree",
    ],
)

tandem_test(
    name = "replay_files_test",
    deps = [
        "//replay:replay_files",
        "//replay:storage",
        "//tensordict:files",
        "//tests/support:expect",
        "//tests/support:files",
        "//tests/support:stacked_steps",
        "//tests/support:tensors",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)
