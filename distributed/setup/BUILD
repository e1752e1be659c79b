load("//tools/bazel:rules.bzl", "tandem_library", "tandem_units")

tandem_library(
    name = "shard_env",
    implementation_deps = [
        "//accelerator:generators",
        "//base:args_bytes",
        "//base:bytes",
        "//base:status",
        "//base:streams",
        "//envs:registry",
        "//envs/agents:agent_specs",
        "//envs/batched:batched_env",
        "//envs/core:env_specs_json",
        "//envs/core:step_layout",
        "//envs/gym:gym_env",
        "//envs/transforms:casts",
        "//envs/transforms:primer",
        "//envs/transforms:transform_registry",
        "//envs/transforms:transformed_env",
        "//modules/core:global_generator",
        "//tensordict/layout",
    ],
    deps = [
        "//distributed:job",
        "//envs:env",
        "//envs/rollouts:evaluate",
        "//modules:model",
        "//modules:transform",
    ],
)

tandem_library(
    name = "team",
    implementation_deps = [
        "//base:streams",
        "//distributed/wire:opponent_pool",
        "//envs/agents:group_unroll",
        "//envs/core:acting_weights",
        "//envs/transforms:transform_registry",
        "//modules:weights",
        "//modules/core:module_tensors",
        "//modules/models:inputs",
        "//modules/models:model_ids",
        "//specs:step_keys",
        "//tensordict/core:restore",
        "//tensordict/layout:numbers",
        "//third_party/abseil",
    ],
    deps = [
        "//distributed:job",
        "//envs/agents:match",
        "//envs/rollouts:evaluate",
        "//modules:model",
    ],
)

tandem_units()
