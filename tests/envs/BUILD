load("//tools/bazel:rules.bzl", "tandem_test")

tandem_test(
    name = "collector_test",
    deps = [
        "//envs",
        "//envs:collector",
        "//envs:evaluate",
        "//envs:registry",
        "//modules:mlp",
        "//modules:model",
        "//modules:policies",
        "//modules:sequential",
        "//modules:weights",
        "//modules:wrap",
        "//tests/support:expect",
        "//tests/support:kernel_paths",
        "//tests/support:mock_envs",
        "//tests/support:tensors",
        "//tests/support:test_device",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "classic_test",
    deps = [
        "//envs",
        "//envs:collector",
        "//envs:registry",
        "//envs/classic:cartpole",
        "//envs/classic:pendulum",
        "//modules:wrap",
        "//tests/support:tensors",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "env_test",
    deps = [
        "//envs:env",
        "//envs:registry",
        "//tests/support:expect",
        "//tests/support:mock_envs",
        "//tests/support:tensors",
        "//tests/support:test_device",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "plain_env_test",
    deps = [
        "//envs:collector",
        "//envs:plain_env",
        "//tests/support:expect",
        "//tests/support:mock_envs",
        "//tests/support:tensors",
        "//tests/support:test_device",
    ],
)

tandem_test(
    name = "transformed_env_test",
    deps = [
        "//envs:collector",
        "//envs:registry",
        "//envs/transforms:transformed_env",
        "//modules:transform",
        "//tests/support:expect",
        "//tests/support:mock_envs",
        "//tests/support:tensors",
    ],
)

tandem_test(
    name = "primer_test",
    deps = [
        "//envs:collector",
        "//envs:registry",
        "//envs/transforms:primer",
        "//envs/transforms:transformed_env",
        "//modules:exploration",
        "//modules:q_values",
        "//modules:recurrent",
        "//modules:sequential",
        "//modules:wrap",
        "//objectives:gae",
        "//tensordict:indexing",
        "//tests/support:expect",
        "//tests/support:mock_envs",
        "//tests/support:tensors",
        "//tests/support:test_device",
    ],
)
