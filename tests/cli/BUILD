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
        "//tests/support:quick_process",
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
    name = "faults_test",
    size = "large",
    srcs = [
        "chaos_test.cc",
        "cluster_test.cc",
        "processes_test.cc",
    ],
    tags = ["threaded"],
    deps = [
        ":expect_failure",
        ":tandem_program",
        "//base:memory",
        "//base:rng",
        "//distributed/net:address",
        "//tests/support:loopback_client",
        "//third_party/abseil",
        "//third_party/nlohmann_json",
    ],
)

tandem_test(
    name = "train_test",
    size = "large",
    srcs = [
        "environments_test.cc",
        "optimizer_test.cc",
        "resume_test.cc",
        "train_test.cc",
    ],
    tags = ["threaded"],
    deps = [
        ":expect_failure",
        ":tandem_program",
        "//tensordict:files",
        "//tensordict:value_ops",
        "//tests/support:files",
        "//tests/support:process",
        "//third_party/abseil",
        "//third_party/nlohmann_json",
    ],
)

tandem_test(
    name = "commands_test",
    size = "large",
    srcs = [
        "doctor_test.cc",
        "export_test.cc",
        "inspect_test.cc",
        "refusals_test.cc",
        "rollout_test.cc",
        "usage_test.cc",
    ],
    data = ["//:MODULE.bazel"],
    deps = [
        ":expect_failure",
        ":tandem_program",
        "//base:memory",
        "//distributed/net:sockets",
        "//distributed/net:transport",
        "//envs",
        "//envs:collector",
        "//envs:exported_policy",
        "//envs:registry",
        "//envs/export:export_folder",
        "//tensordict:files",
        "//tensordict:indexing",
        "//tensordict:value_ops",
        "//tests/support:expect",
        "//tests/support:files",
        "//tests/support:tensors",
        "//third_party/abseil",
        "//third_party/nlohmann_json",
        "//trainers/checkpoint:weights_digest",
        "//trainers/doctor:machine",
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
    name = "devices_test",
    size = "large",
    srcs = [
        "devices_test.cc",
        "off_policy_test.cc",
    ],
    tags = ["threaded"],
    deps = [
        ":algorithm_cases",
        ":tandem_program",
        "//tensordict:files",
    ],
)

tandem_test(
    name = "learners_test",
    size = "large",
    srcs = [
        "access_test.cc",
        "hosts_test.cc",
        "learners_test.cc",
        "slices_test.cc",
    ],
    data = ["//cli:tandem"],
    tags = ["threaded"],
    deps = [
        ":expect_failure",
        ":tandem_program",
        "//distributed/net:sockets",
        "//distributed/net:transport",
        "//third_party/abseil",
    ],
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
    name = "scores_test",
    size = "large",
    srcs = [
        "models_test.cc",
        "scores_test.cc",
    ],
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
    name = "workflow_test",
    size = "large",
    srcs = [
        "curriculum_test.cc",
        "eval_test.cc",
        "fine_tune_test.cc",
        "sweep_test.cc",
    ],
    tags = ["threaded"],
    deps = [
        ":expect_failure",
        ":tandem_program",
        "//envs",
        "//tensordict:files",
        "//tensordict:value_ops",
        "//tests/compatibility:fixtures",
        "//third_party/abseil",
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
