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

tandem_test(
    name = "ppo_test",
    deps = [
        "//distributed:shard_runner",
        "//envs",
        "//envs:collector",
        "//envs:registry",
        "//tests/support:ranks",
        "//tests/support:tensors",
        "//third_party/libtorch",
        "//trainers:algorithm",
        "//trainers:ppo",
    ],
)

tandem_test(
    name = "trainee_test",
    deps = [
        "//distributed:distributed_collector",
        "//envs",
        "//tests/support:expect",
        "//tests/support:mock_models",
        "//tests/support:ranks",
        "//tests/support:tensors",
        "//third_party/libtorch",
        "//trainers:ppo",
        "//trainers:trainee",
    ],
)

tandem_test(
    name = "checkpoints_test",
    deps = [
        "//base:checksum",
        "//tests/support:expect",
        "//tests/support:files",
        "//tests/support:ranks",
        "//tests/support:tensors",
        "//third_party/nlohmann_json",
        "//trainers:checkpoints",
    ],
)
