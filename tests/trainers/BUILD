load("//tools/bazel:rules.bzl", "tandem_library", "tandem_test")

tandem_test(
    name = "progress_test",
    linkopts = ["-lutil"],
    deps = [
        "//third_party/abseil",
        "//trainers/records:evaluation_text",
        "//trainers/records:progress",
    ],
)

tandem_test(
    name = "config_file_test",
    deps = [
        "//tests/support:expect",
        "//tests/support:files",
        "//third_party/abseil",
        "//trainers/config:config_file",
    ],
)

tandem_test(
    name = "run_folder_test",
    tags = ["threaded"],
    deps = [
        "//tests/support:expect",
        "//tests/support:files",
        "//third_party/abseil",
        "//trainers/records:run_folder",
    ],
)

tandem_test(
    name = "weights_digest_test",
    deps = [
        "//tests/support:tensors",
        "//trainers/checkpoint:weights_digest",
    ],
)

tandem_test(
    name = "several_learners_test",
    tags = ["threaded"],
    deps = [
        "//distributed/actor:shard_runner",
        "//envs",
        "//envs:collector",
        "//envs:registry",
        "//tests/support:ranks",
        "//tests/support:tensors",
        "//third_party/libtorch",
        "//trainers:algorithm",
        "//trainers/algorithms:dqn",
        "//trainers/algorithms:impala",
        "//trainers/algorithms:ppo",
        "//trainers/algorithms:pqn",
        "//trainers/algorithms:r2d2",
        "//trainers/algorithms:sac",
        "//trainers/algorithms:td3",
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
        "//trainers:algorithm",
        "//trainers/algorithms:dqn",
        "//trainers/algorithms:impala",
        "//trainers/algorithms:ppo",
        "//trainers/algorithms:pqn",
        "//trainers/algorithms:r2d2",
        "//trainers/algorithms:sac",
        "//trainers/algorithms:td3",
        "//trainers/config:new_defaults",
        "//trainers/config:settings",
        "//trainers/doctor:catalogue",
        "//trainers/replica:training_state",
    ],
)

tandem_test(
    name = "training_state_test",
    tags = ["threaded"],
    deps = [
        "//distributed:distributed_collector",
        "//envs",
        "//tests/support:expect",
        "//tests/support:mock_models",
        "//tests/support:ranks",
        "//tests/support:tensors",
        "//third_party/libtorch",
        "//trainers/algorithms:ppo",
        "//trainers/replica:training_state",
    ],
)

tandem_test(
    name = "checkpoints_test",
    tags = ["threaded"],
    deps = [
        "//base:checksum",
        "//tests/support:expect",
        "//tests/support:files",
        "//tests/support:ranks",
        "//tests/support:tensors",
        "//third_party/nlohmann_json",
        "//trainers/checkpoint:checkpoint_writer",
        "//trainers/checkpoint:checkpoints",
    ],
)

tandem_test(
    name = "report_test",
    deps = [
        "//third_party/abseil",
        "//third_party/nlohmann_json",
        "//trainers/core:explained_variance",
        "//trainers/records:episode_totals",
        "//trainers/records:report",
    ],
)

tandem_test(
    name = "config_match_test",
    deps = [
        "//base:args",
        "//tests/support:expect",
        "//trainers/config:config_match",
    ],
)

tandem_test(
    name = "new_defaults_test",
    deps = [
        "//envs",
        "//envs/core:python_options",
        "//tests/support:files",
        "//trainers:algorithm",
        "//trainers/config:config_file",
        "//trainers/config:new_defaults",
        "//trainers/config:peek",
        "//trainers/config:settings",
    ],
)

tandem_test(
    name = "slices_test",
    tags = ["threaded"],
    deps = [
        "//modules/core:global_generator",
        "//tests/support:expect",
        "//tests/support:ranks",
        "//tests/support:tensors",
        "//third_party/libtorch",
        "//trainers/core:slices",
    ],
)

tandem_test(
    name = "search_space_test",
    deps = [
        "//base:args",
        "//envs",
        "//trainers/algorithms:ppo",
        "//trainers/sweep:machine_share",
        "//trainers/sweep:search_space",
        "//trainers/sweep:sweep_file",
    ],
)

tandem_library(
    name = "update_fixture",
    testonly = True,
    deps = [
        "//distributed/collective:group",
        "//trainers:algorithm",
    ],
)

tandem_test(
    name = "formulas_test",
    deps = [
        ":update_fixture",
        "//tensordict:join",
        "//tests/support:kernel_paths",
        "//tests/support:tensors",
        "//third_party/libtorch",
        "//trainers/algorithms:pqn",
        "//trainers/algorithms:r2d2",
        "//trainers/algorithms:td3",
        "//trainers/update:replay_batches",
    ],
)

tandem_test(
    name = "update_test",
    deps = [
        ":update_fixture",
        "//envs:collector",
        "//envs:registry",
        "//envs/transforms:history",
        "//envs/transforms:running_norm",
        "//envs/transforms:scaling",
        "//envs/transforms:transformed_env",
        "//modules:sequential",
        "//modules:wrap",
        "//tensordict:shape_ops",
        "//tests/support:expect",
        "//tests/support:tensors",
        "//third_party/libtorch",
        "//trainers/algorithms:td3",
        "//trainers/update:gradient_step",
        "//trainers/update:minibatches",
        "//trainers/update:policy_checks",
        "//trainers/update:replay_batches",
        "//trainers/update:value_norm",
    ],
)
