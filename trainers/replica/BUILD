load("//tools/bazel:rules.bzl", "tandem_library", "tandem_units")

tandem_library(
    name = "replica",
    implementation_deps = [
        ":team_replica",
        "//base:streams",
        "//envs/agents:agent_specs",
        "//envs/core:acting_weights",
        "//modules:weights",
        "//modules/plan",
        "//tensordict/core:restore",
        "//tensordict/layout:numbers",
        "//third_party/abseil",
    ],
    deps = [
        ":model_trainer",
        "//base:args",
        "//distributed/setup:shard_env",
        "//modules:model",
        "//modules:transform",
        "//third_party/libtorch",
        "//trainers:algorithm",
        "//trainers/config:settings",
    ],
)

tandem_library(
    name = "model_trainer",
    implementation_deps = [
        "//accelerator:generators",
        "//base:streams",
        "//distributed/learner:index_range",
        "//distributed/learner:position",
        "//envs/agents:padding",
        "//envs/transforms:leaves",
        "//envs/transforms:renormalizer",
        "//envs/transforms:stage",
        "//modules/core:global_generator",
        "//specs:step_keys",
        "//third_party/abseil",
    ],
    deps = [
        ":frozen_parts",
        ":initial_weights",
        "//base:args",
        "//modules:model",
        "//modules:transform",
        "//trainers:algorithm",
        "//trainers/config:settings",
    ],
)

tandem_library(
    name = "league",
    implementation_deps = [
        "//accelerator:transfer",
        "//distributed/wire:opponent_pool",
        "//tensordict/layout:numbers",
        "//third_party/abseil",
    ],
    deps = [
        "//trainers:learners",
        "//trainers/config:settings",
    ],
)

tandem_library(
    name = "training_state",
    implementation_deps = [
        "//base:status",
        "//distributed/learner:index_range",
        "//distributed/wire:identity",
        "//tensordict/core:restore",
        "//third_party/abseil",
    ],
    deps = [
        ":replica",
        "//accelerator:transfer",
        "//distributed/collective:group",
        "//trainers/core:slices",
    ],
)

tandem_library(
    name = "initial_weights",
    implementation_deps = [
        ":weight_names",
        "//third_party/abseil",
    ],
    deps = [
        "//base:args",
        "//modules:model",
        "//modules:transform",
        "//trainers/config:settings",
    ],
)

tandem_library(
    name = "team_replica",
    implementation_deps = [
        ":league",
        "//base:streams",
        "//distributed/setup:team",
        "//envs/agents:group_unroll",
        "//modules:weights",
        "//specs:step_keys",
        "//tensordict/core:restore",
    ],
    deps = [":replica"],
)

tandem_library(
    name = "weight_names",
    implementation_deps = [
        "//envs/core:acting_weights",
        "//modules:weights",
        "//third_party/abseil",
    ],
    deps = [
        "//modules:model",
        "//modules:transform",
    ],
)

tandem_library(
    name = "frozen_parts",
    implementation_deps = [
        ":weight_names",
        "//base:text",
        "//third_party/abseil",
    ],
    deps = [
        "//base:args",
        "//modules:model",
        "//modules:transform",
        "//trainers/config:settings",
    ],
)

tandem_units()
