load("//tools/bazel:rules.bzl", "tandem_binary", "tandem_library", "tandem_test")

package(default_testonly = True)

tandem_binary(
    name = "tandem_with_mocks",
    srcs = ["fixed_commit.cc"],
    deps = [
        "//cli:program",
        "//cli:version",
        "//envs/mujoco",
        "//examples:camera",
        "//tests/support:cue_env",
        "//tests/support:faulty_env",
        "//tests/support:mock_envs",
        "//tests/support:mock_games",
        "//tests/support:mock_models",
        "//tests/support/device:device_mocks",
        "//tests/support/device:test_device",
    ],
)

tandem_library(
    name = "tandem_program",
    data = [
        ":tandem_with_mocks",
        "//configs",
    ],
    deps = [
        "//tests/support:files",
        "//tests/support:process",
        "//third_party/abseil",
        "//third_party/googletest",
        "//third_party/nlohmann_json",
    ],
)

tandem_test(
    name = "cluster_test",
    size = "large",
    tags = ["threaded"],
    deps = [
        ":expect_failure",
        ":tandem_program",
        "//base:memory",
        "//distributed/net:address",
        "//tests/support:loopback_client",
        "//third_party/abseil",
        "//third_party/nlohmann_json",
    ],
)

tandem_test(
    name = "processes_test",
    size = "medium",
    tags = ["threaded"],
    deps = [
        ":tandem_program",
        "//third_party/abseil",
        "//third_party/nlohmann_json",
    ],
)

tandem_test(
    name = "train_test",
    size = "medium",
    tags = ["threaded"],
    deps = [
        ":tandem_program",
        "//third_party/abseil",
        "//third_party/nlohmann_json",
    ],
)

tandem_test(
    name = "usage_test",
    size = "medium",
    data = ["//:MODULE.bazel"],
    deps = [
        ":tandem_program",
        "//third_party/abseil",
        "//third_party/nlohmann_json",
    ],
)

tandem_library(
    name = "expect_failure",
    deps = [
        ":tandem_program",
        "//envs",
        "//third_party/googletest",
        "//third_party/nlohmann_json",
    ],
)

tandem_test(
    name = "rollout_test",
    size = "medium",
    deps = [
        ":expect_failure",
        ":tandem_program",
        "//envs",
        "//envs:collector",
        "//envs:registry",
        "//tensordict:files",
        "//tensordict:value_ops",
        "//third_party/nlohmann_json",
        "//trainers/checkpoint:weights_digest",
    ],
)

tandem_test(
    name = "inspect_test",
    size = "medium",
    deps = [
        ":expect_failure",
        ":tandem_program",
        "//envs",
        "//tensordict:files",
        "//tests/support:expect",
        "//tests/support:tensors",
        "//third_party/nlohmann_json",
    ],
)

tandem_test(
    name = "environments_test",
    size = "medium",
    tags = ["threaded"],
    deps = [
        ":tandem_program",
        "//tests/support:files",
        "//tests/support:process",
        "//third_party/abseil",
        "//third_party/nlohmann_json",
    ],
)

tandem_test(
    name = "access_test",
    size = "medium",
    data = ["//cli:tandem"],
    tags = ["threaded"],
    deps = [
        ":tandem_program",
        "//third_party/abseil",
    ],
)

tandem_test(
    name = "chaos_test",
    size = "large",
    tags = ["threaded"],
    deps = [
        ":tandem_program",
        "//base:rng",
    ],
)

tandem_test(
    name = "devices_test",
    size = "medium",
    tags = ["threaded"],
    deps = [
        ":tandem_program",
    ],
)

tandem_test(
    name = "learners_test",
    size = "large",
    tags = ["threaded"],
    deps = [
        ":tandem_program",
        "//distributed/net:sockets",
        "//distributed/net:transport",
        "//third_party/abseil",
    ],
)

tandem_test(
    name = "resume_test",
    size = "large",
    tags = ["threaded"],
    deps = [":tandem_program"],
)

tandem_library(
    name = "algorithm_cases",
    deps = [
        ":tandem_program",
    ],
)

tandem_test(
    name = "algorithms_test",
    size = "large",
    tags = ["threaded"],
    deps = [
        ":algorithm_cases",
        ":tandem_program",
    ],
)

tandem_test(
    name = "off_policy_test",
    size = "large",
    tags = ["threaded"],
    deps = [
        ":algorithm_cases",
        ":tandem_program",
        "//tensordict:files",
    ],
)

tandem_test(
    name = "refusals_test",
    size = "large",
    deps = [
        ":tandem_program",
        "//base:memory",
        "//third_party/abseil",
    ],
)

tandem_test(
    name = "scores_test",
    size = "large",
    deps = [":tandem_program"],
)

tandem_test(
    name = "eval_test",
    size = "medium",
    tags = ["threaded"],
    deps = [
        ":expect_failure",
        ":tandem_program",
        "//envs",
        "//third_party/abseil",
    ],
)

tandem_test(
    name = "export_test",
    size = "medium",
    deps = [
        ":expect_failure",
        ":tandem_program",
        "//envs",
        "//envs:exported_policy",
        "//envs/export:export_folder",
        "//tensordict:files",
        "//tensordict:indexing",
        "//tests/support:expect",
        "//tests/support:tensors",
    ],
)

tandem_test(
    name = "models_test",
    size = "medium",
    deps = [
        ":tandem_program",
        "//envs",
        "//envs:exported_policy",
        "//tests/support:expect",
        "//tests/support:tensors",
        "//third_party/nlohmann_json",
    ],
)

tandem_test(
    name = "capture_test",
    size = "large",
    data = ["//benchmarks:device_costs"],
    deps = [
        ":tandem_program",
        "//tests/support:process",
        "//third_party/abseil",
        "//third_party/nlohmann_json",
    ],
)

tandem_test(
    name = "doctor_test",
    size = "medium",
    deps = [
        ":tandem_program",
        "//distributed/net:sockets",
        "//distributed/net:transport",
        "//tests/support:files",
        "//third_party/nlohmann_json",
        "//trainers/doctor:machine",
    ],
)

tandem_test(
    name = "slices_test",
    size = "large",
    tags = ["threaded"],
    deps = [
        ":expect_failure",
        ":tandem_program",
    ],
)

tandem_test(
    name = "hosts_test",
    size = "large",
    tags = ["threaded"],
    deps = [
        ":tandem_program",
        "//third_party/abseil",
    ],
)

tandem_test(
    name = "agents_test",
    size = "large",
    tags = ["threaded"],
    deps = [
        ":expect_failure",
        ":tandem_program",
        "//envs:exported_policy",
        "//tensordict:files",
        "//tensordict:indexing",
        "//tests/support:tensors",
        "//third_party/abseil",
        "//third_party/nlohmann_json",
    ],
)

tandem_test(
    name = "fine_tune_test",
    size = "medium",
    tags = ["threaded"],
    deps = [
        ":expect_failure",
        ":tandem_program",
        "//tensordict:files",
        "//tensordict:value_ops",
        "//tests/compatibility:fixtures",
        "//third_party/abseil",
    ],
)

tandem_test(
    name = "optimizer_test",
    size = "medium",
    tags = ["threaded"],
    deps = [
        ":expect_failure",
        ":tandem_program",
        "//tensordict:files",
        "//tensordict:value_ops",
    ],
)

tandem_test(
    name = "curriculum_test",
    size = "medium",
    tags = ["threaded"],
    deps = [
        ":expect_failure",
        ":tandem_program",
        "//third_party/abseil",
    ],
)

tandem_test(
    name = "sweep_test",
    size = "medium",
    tags = ["threaded"],
    deps = [
        ":expect_failure",
        ":tandem_program",
        "//third_party/abseil",
    ],
)
