load("//tools/bazel:rules.bzl", "tandem_library", "tandem_test")

tandem_library(
    name = "small_policies",
    testonly = True,
    deps = [
        "//envs",
        "//modules:wrap",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "collector_test",
    torch_nn = True,
    deps = [
        ":small_policies",
        "//envs",
        "//envs:collector",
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
        "//tests/support/device:test_device",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "evaluate_test",
    deps = [
        ":small_policies",
        "//envs",
        "//envs:registry",
        "//envs/rollouts:evaluate",
        "//tests/support:mock_envs",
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
        "//tests/support/device:test_device",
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
        "//tests/support/device:test_device",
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
        "//objectives:value_estimators",
        "//tensordict:indexing",
        "//tests/support:expect",
        "//tests/support:mock_envs",
        "//tests/support:tensors",
        "//tests/support/device:test_device",
    ],
)

tandem_library(
    name = "transform_helpers",
    testonly = True,
    deps = [
        "//envs:collector",
        "//envs:registry",
        "//envs/classic:cartpole",
        "//envs/classic:pendulum",
        "//envs/transforms:transformed_env",
        "//modules:wrap",
        "//tests/support:gadget",
        "//tests/support:mock_envs",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "each_transform_test",
    size = "medium",
    tags = ["threaded"],
    deps = [
        ":transform_helpers",
        "//envs:check_env",
        "//envs:collector",
        "//envs:registry",
        "//envs/batched:batched_env",
        "//envs/transforms:casts",
        "//envs/transforms:history",
        "//envs/transforms:images",
        "//envs/transforms:primer",
        "//envs/transforms:running_norm",
        "//envs/transforms:scaling",
        "//envs/transforms:stepping",
        "//envs/transforms:structure",
        "//envs/transforms:transformed_env",
        "//modules:transform_module",
        "//tensordict:key_ops",
        "//tests/support:mock_envs",
        "//tests/support:operator_count",
        "//tests/support:tensors",
    ],
)

tandem_test(
    name = "running_norm_test",
    size = "medium",
    torch_nn = True,
    deps = [
        ":transform_helpers",
        "//envs:collector",
        "//envs:registry",
        "//envs/batched:batched_env",
        "//envs/classic:cartpole",
        "//envs/classic:pendulum",
        "//envs/transforms:running_norm",
        "//envs/transforms:stepping",
        "//envs/transforms:structure",
        "//envs/transforms:transform_registry",
        "//envs/transforms:transformed_env",
        "//modules:mlp",
        "//modules:policies",
        "//modules:sequential",
        "//modules:wrap",
        "//tests/support:expect",
        "//tests/support:gadget",
        "//tests/support:mock_envs",
        "//tests/support:operator_count",
        "//tests/support:tensors",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "transform_registry_test",
    size = "medium",
    deps = [
        ":transform_helpers",
        "//envs:collector",
        "//envs:registry",
        "//envs/classic:cartpole",
        "//envs/classic:pendulum",
        "//envs/transforms:structure",
        "//envs/transforms:transform_registry",
        "//envs/transforms:transformed_env",
        "//tests/support:expect",
        "//tests/support:gadget",
        "//tests/support:mock_envs",
        "//tests/support:tensors",
    ],
)

tandem_test(
    name = "transforms_test",
    size = "medium",
    deps = [
        ":transform_helpers",
        "//envs:collector",
        "//envs:registry",
        "//envs/classic:cartpole",
        "//envs/classic:pendulum",
        "//envs/transforms:history",
        "//envs/transforms:images",
        "//envs/transforms:scaling",
        "//envs/transforms:stepping",
        "//envs/transforms:structure",
        "//envs/transforms:transformed_env",
        "//modules:policies",
        "//modules:sequential",
        "//modules:wrap",
        "//tests/support:expect",
        "//tests/support:gadget",
        "//tests/support:mock_envs",
        "//tests/support:tensors",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "device_cast_test",
    size = "medium",
    tags = ["threaded"],
    deps = [
        "//envs:check_env",
        "//envs:collector",
        "//envs:registry",
        "//envs/batched:batched_env",
        "//envs/transforms:casts",
        "//envs/transforms:transformed_env",
        "//examples:camera",
        "//modules:sequential",
        "//modules:transform_module",
        "//tests/support:expect",
        "//tests/support:gadget",
        "//tests/support:tensors",
        "//tests/support/device:test_device",
    ],
)

tandem_test(
    name = "batched_env_test",
    size = "medium",
    tags = ["threaded"],
    deps = [
        "//envs:check_env",
        "//envs:collector",
        "//envs:registry",
        "//envs/batched:batched_env",
        "//envs/transforms:primer",
        "//envs/transforms:transformed_env",
        "//modules:policies",
        "//modules:recurrent",
        "//modules:sequential",
        "//tests/support:expect",
        "//tests/support:faulty_env",
        "//tests/support:files",
        "//tests/support:gadget",
        "//tests/support:mock_envs",
        "//tests/support:tensors",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "check_env_test",
    deps = [
        "//envs:check_env",
        "//envs:env",
        "//tests/support:expect",
        "//tests/support/device:test_device",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "info_test",
    deps = [
        ":small_policies",
        "//envs",
        "//envs/rollouts:evaluate",
        "//envs/rollouts:info_tracker",
        "//tests/support:expect",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "value_check_test",
    deps = [
        "//envs/core:step_layout",
        "//envs/core:value_check",
        "//tensordict:shape_ops",
        "//tests/support:expect",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "device_path_test",
    size = "medium",
    torch_nn = True,
    deps = [
        "//accelerator:captured_step",
        "//envs:check_env",
        "//envs:registry",
        "//envs/classic:cartpole",
        "//envs/rollouts:collection",
        "//envs/transforms:primer",
        "//envs/transforms:transform_registry",
        "//envs/transforms:transformed_env",
        "//modules:mlp",
        "//modules:model",
        "//modules:policies",
        "//modules:sequential",
        "//modules:wrap",
        "//objectives:adam",
        "//tensordict:shape_ops",
        "//tests/support:mock_models",
        "//tests/support:tensors",
        "//tests/support/device:test_device",
    ],
)

tandem_test(
    name = "agents_test",
    deps = [
        "//envs:collector",
        "//envs:registry",
        "//envs/agents:agent_specs",
        "//envs/agents:group_unroll",
        "//envs/agents:match",
        "//envs/agents:padding",
        "//envs/transforms:transform_registry",
        "//modules:model",
        "//modules:wrap",
        "//tensordict/layout:numbers",
        "//tests/support:expect",
        "//tests/support:mock_games",
        "//tests/support:tensors",
        "//third_party/abseil",
    ],
)
