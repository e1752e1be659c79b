load("//tools/bazel:rules.bzl", "tandem_test")

tandem_test(
    name = "progress_test",
    linkopts = ["-lutil"],
    deps = ["//trainers:progress"],
)

tandem_test(
    name = "config_file_test",
    deps = [
        "//tests/support:expect",
        "//tests/support:files",
        "//third_party/abseil",
        "//trainers:config_file",
    ],
)

tandem_test(
    name = "run_folder_test",
    deps = [
        "//tests/support:expect",
        "//tests/support:files",
        "//third_party/abseil",
        "//trainers:run_folder",
    ],
)

tandem_test(
    name = "weights_digest_test",
    deps = [
        "//tests/support:tensors",
        "//trainers:weights_digest",
    ],
)
