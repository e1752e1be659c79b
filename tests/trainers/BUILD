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
    name = "several_learners_test",
    deps = [
        "//distributed:shard_runner",
        "//envs",
        "//envs:collector",
        "//envs:registry",
        "//tests/support:ranks",
        "//tests/support:tensors",
        "//third_party/libtorch",
        "//trainers:algorithm",
        "//trainers:dqn",
        "//trainers:impala",
        "//trainers:ppo",
        "//trainers:sac",
    ],
)

tandem_test(
    name = "config_reference_test",
    data = ["//:docs/config.md"],
    deps = [
        "//base:text",
        "//envs",
        "//tests/support:files",
        "//third_party/abseil",
        "//trainers:dqn",
        "//trainers:impala",
        "//trainers:ppo",
        "//trainers:sac",
        "//trainers:settings",
        "//trainers:trainee",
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

tandem_test(
    name = "report_test",
    deps = [
        "//third_party/abseil",
        "//trainers:report",
    ],
)

tandem_test(
    name = "config_match_test",
    deps = [
        "//base:args",
        "//tests/support:expect",
        "//trainers:config_match",
    ],
)
