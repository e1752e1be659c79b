load("//tools/bazel:rules.bzl", "tandem_test")

tandem_test(
    name = "args_test",
    deps = [
        "//base:args",
        "//tests/support:expect",
    ],
)

tandem_test(
    name = "rng_test",
    deps = [
        "//base:rng",
        "//tests/support:expect",
    ],
)

tandem_test(
    name = "text_test",
    deps = ["//base:text"],
)

tandem_test(
    name = "worker_process_test",
    tags = ["threaded"],
    deps = [
        "//base:at_startup",
        "//base/process:worker_process",
        "//tests/support:expect",
        "//tests/support:files",
        "//third_party/abseil",
        "//trainers/records:text_files",
    ],
)

tandem_test(
    name = "checksum_test",
    deps = [
        "//base:checksum",
        "//base:rng",
        "//third_party/abseil",
    ],
)

tandem_test(
    name = "memory_test",
    deps = [
        "//base:control_group",
        "//base:memory",
        "//tests/support:files",
    ],
)

tandem_test(
    name = "sample_mean_test",
    deps = [
        "//base:sample_mean",
    ],
)
