load("//tools/bazel:rules.bzl", "tandem_library", "tandem_units")

tandem_library(
    name = "actor",
    implementation_deps = [
        ":actor_session",
        ":local_actors",
        "//base:args",
        "//base:deadline",
        "//base:rng",
        "//base:status",
        "//base:text",
        "//base/files:file",
        "//base/process:handover",
        "//base/process:heap",
        "//base/process:worker_process",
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
        ":interleave",
        ":shard_runner",
        "//accelerator:transfer",
        "//base:status",
        "//distributed/collective:group",
        "//distributed/device:devices",
        "//distributed/device:switches",
        "//distributed/wire:identity",
        "//distributed/wire:opponent_pool",
        "//distributed/wire:packing",
        "//envs/core:warnings",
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
        "//distributed/wire:opponent_pool",
        "//distributed/wire:packing",
        "//envs/agents:agent_specs",
        "//envs/core:acting_weights",
        "//envs/core:warnings",
        "//modules:model",
        "//modules:weights",
        "//tensordict:key_ops",
        "//tensordict/layout",
        "//tensordict/layout:numbers",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
    deps = [
        "//distributed:job",
        "//distributed/setup:shard_env",
        "//distributed/setup:team",
        "//distributed/wire:env_changes",
        "//distributed/wire:unroll_notes",
        "//envs:collector",
        "//envs/core:value_check",
        "//envs/rollouts:collection",
        "//envs/rollouts:evaluate",
        "//envs/rollouts:info_tracker",
        "//modules:transform",
    ],
)

tandem_library(
    name = "local_actors",
    implementation_deps = [
        "//base:deadline",
        "//base:status",
    ],
    deps = [
        "//base/process:handover",
        "//base/process:worker_process",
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
        "//distributed/wire:opponent_pool",
    ],
    deps = [
        ":learner_link",
        ":local_actors",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "interleave",
)

tandem_units()
