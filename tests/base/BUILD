load("//tools/bazel:rules.bzl", "tandem_test")

tandem_test(
    name = "base_test",
    srcs = [
        "args_test.cc",
        "checksum_test.cc",
        "memory_test.cc",
        "rng_test.cc",
        "sample_mean_test.cc",
        "text_test.cc",
    ],
    deps = [
        "//base:args",
        "//base:checksum",
        "//base:control_group",
        "//base:memory",
        "//base:rng",
        "//base:sample_mean",
        "//base:text",
        "//tests/support:expect",
        "//tests/support:files",
        "//third_party/abseil",
    ],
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
