load("//tools/bazel:rules.bzl", "tandem_library", "tandem_units")

tandem_library(
    name = "actor",
    implementation_deps = [
        ":actor_session",
        "//base:args",
        "//base:deadline",
        "//base:file",
        "//base:rng",
        "//base:status",
        "//base:text",
        "//distributed/device:devices",
        "//distributed/net:token",
    ],
    deps = [
        ":actor_host",
        "//distributed:actor_options",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "actor_session",
    implementation_deps = [
        ":shard_runner",
        "//accelerator:captured_step",
        "//accelerator:transfer",
        "//base:status",
        "//distributed/collective:group",
        "//distributed/device:devices",
        "//distributed/wire:identity",
        "//distributed/wire:packing",
        "//distributed/wire:pool",
        "//envs:warnings",
        "//kernels:switch",
        "//tensordict:shape_ops",
    ],
    deps = [
        ":learner_link",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "learner_link",
    implementation_deps = [
        "//base:status",
        "//base:text",
    ],
    deps = [
        "//distributed/net:transport",
        "//distributed/wire:messages",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "shard_runner",
    implementation_deps = [
        "//accelerator:captured_step",
        "//accelerator:generators",
        "//accelerator:transfer",
        "//base:streams",
        "//distributed/wire:packing",
        "//distributed/wire:pool",
        "//envs:acting_weights",
        "//envs:warnings",
        "//envs/agents:agent_specs",
        "//modules:model",
        "//modules:weights",
        "//tensordict:key_ops",
        "//tensordict/layout",
        "//tensordict/layout:numbers",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
    deps = [
        ":shard_env",
        ":team",
        "//distributed:job",
        "//distributed/wire:env_changes",
        "//distributed/wire:unroll_notes",
        "//envs:collection",
        "//envs:collector",
        "//envs:evaluate",
        "//envs:info_tracker",
        "//envs:value_check",
        "//modules:transform",
    ],
)

tandem_library(
    name = "shard_env",
    implementation_deps = [
        "//accelerator:generators",
        "//base:args_bytes",
        "//base:bytes",
        "//base:status",
        "//base:streams",
        "//envs:env_specs_json",
        "//envs:registry",
        "//envs:step_layout",
        "//envs/agents:agent_specs",
        "//envs/batched:batched_env",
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
        "//envs:evaluate",
        "//modules:model",
        "//modules:transform",
    ],
)

tandem_library(
    name = "local_actors",
    implementation_deps = [
        ":actor",
        "//base:deadline",
        "//base:heap",
        "//base:status",
    ],
    deps = [
        "//base:handover",
        "//base:worker_process",
        "//distributed:actor_options",
        "//distributed/net:address",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "actor_host",
    implementation_deps = [
        "//base:status",
        "//base:text",
        "//distributed/net:token",
        "//distributed/wire:pool",
    ],
    deps = [
        ":learner_link",
        ":local_actors",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "team",
    implementation_deps = [
        "//base:streams",
        "//distributed/wire:pool",
        "//envs:acting_weights",
        "//envs/agents:group_unroll",
        "//envs/transforms:transform_registry",
        "//modules:weights",
        "//modules/core:module_tensors",
        "//modules/models:inputs",
        "//modules/models:model_ids",
        "//tensordict/core:restore",
        "//tensordict/layout:numbers",
        "//third_party/abseil",
    ],
    deps = [
        "//distributed:job",
        "//envs:evaluate",
        "//envs/agents:match",
        "//modules:model",
    ],
)

tandem_units()
