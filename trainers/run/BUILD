load("//tools/bazel:rules.bzl", "tandem_library", "tandem_units")

tandem_library(
    name = "event_relay",
    implementation_deps = [
        "//base:bytes",
        "//distributed/collective:monitor",
    ],
    deps = [
        "//distributed:actor_options",
        "//distributed/collective:group",
    ],
)

tandem_library(
    name = "learner",
    srcs = [
        "learner.cc",
        "learner_start.cc",
    ],
    implementation_deps = [
        ":env_variants",
        ":stop_signal",
        "//accelerator:captured_step",
        "//base:status",
        "//base:text",
        "//distributed/device:devices",
        "//distributed/learner:ask_description",
        "//distributed/learner:round_source",
        "//distributed/wire:identity",
        "//envs:info_means",
        "//tensordict:files",
        "//tensordict/files:older_save",
        "//tensordict/layout:numbers",
        "//third_party/libtorch",
        "//trainers/checkpoint:env_file",
        "//trainers/checkpoint:weights_digest",
        "//trainers/config:config_file",
        "//trainers/config:config_match",
        "//trainers/config:early_limits",
        "//trainers/config:new_defaults",
        "//trainers/records:evaluation_text",
        "//trainers/trained:evaluate_run",
    ],
    deps = [
        ":curriculum",
        ":event_relay",
        ":interim_evaluations",
        ":shard_episodes",
        ":training_state",
        ":watchdog",
        "//base:args",
        "//base:deadline",
        "//distributed:distributed_collector",
        "//distributed/collective:group",
        "//third_party/abseil",
        "//trainers/checkpoint:checkpoint_writer",
        "//trainers/checkpoint:checkpoints",
        "//trainers/config:settings",
        "//trainers/records:run_log",
        "//trainers/trained:weight_source",
    ],
)

tandem_library(
    name = "learner_processes",
    implementation_deps = [
        "//base:args_bytes",
        "//base:deadline",
        "//base:handover",
        "//base:status",
        "//third_party/abseil",
    ],
    deps = [
        "//base:args",
        "//base:worker_process",
    ],
)

tandem_library(
    name = "shard_episodes",
    implementation_deps = ["//third_party/libtorch"],
    deps = [
        "//distributed:distributed_collector",
        "//distributed/learner:shares",
        "//envs:episode_tracker",
    ],
)

tandem_library(name = "stop_signal")

tandem_library(
    name = "train",
    implementation_deps = [
        ":learner",
        ":learner_processes",
        ":stop_signal",
        "//accelerator:captured_step",
        "//base:file",
        "//base:heap",
        "//base:status",
        "//distributed/collective:monitor",
        "//distributed/device:devices",
        "//distributed/net:address",
        "//kernels:switch",
        "//third_party/libtorch",
        "//trainers:idle_threads",
        "//trainers/config:settings",
        "//trainers/records:exporter",
    ],
    deps = [
        "//base:args",
        "//third_party/abseil",
        "//trainers/records:watcher",
    ],
)

tandem_library(
    name = "watchdog",
    deps = ["//base:patience"],
)

tandem_library(
    name = "replica",
    implementation_deps = [
        ":team_replica",
        "//accelerator:generators",
        "//base:streams",
        "//distributed/learner:position",
        "//distributed/learner:shares",
        "//envs:acting_weights",
        "//envs/agents:agent_specs",
        "//envs/transforms:running_norm",
        "//envs/transforms:stage",
        "//modules:weights",
        "//modules/core:global_generator",
        "//modules/plan",
        "//tensordict/core:restore",
        "//tensordict/layout:numbers",
        "//third_party/abseil",
    ],
    deps = [
        ":model_trainer",
        "//base:args",
        "//distributed/actor:shard_env",
        "//modules:model",
        "//modules:transform",
        "//third_party/libtorch",
        "//trainers:algorithm",
        "//trainers/config:settings",
    ],
)

tandem_library(
    name = "training_state",
    implementation_deps = [
        "//base:status",
        "//distributed/learner:shares",
        "//distributed/wire:identity",
        "//tensordict/core:restore",
        "//third_party/abseil",
    ],
    deps = [
        ":replica",
        "//accelerator:transfer",
        "//distributed/collective:group",
        "//trainers:slices",
    ],
)

tandem_library(
    name = "league",
    implementation_deps = [
        "//distributed/wire:pool",
        "//tensordict/layout:numbers",
        "//third_party/abseil",
    ],
    deps = [
        "//trainers:learners",
        "//trainers/config:settings",
    ],
)

tandem_library(
    name = "model_trainer",
    implementation_deps = [
        "//accelerator:generators",
        "//base:streams",
        "//distributed/learner:position",
        "//distributed/learner:shares",
        "//envs/agents:padding",
        "//envs/transforms:running_norm",
        "//envs/transforms:stage",
        "//modules/core:global_generator",
        "//modules/core:module_specs",
        "//third_party/abseil",
    ],
    deps = [
        ":initial_weights",
        "//base:args",
        "//modules:model",
        "//modules:transform",
        "//trainers:algorithm",
        "//trainers/config:settings",
    ],
)

tandem_library(
    name = "team_replica",
    implementation_deps = [
        ":league",
        "//base:streams",
        "//distributed/actor:team",
        "//envs/agents:group_unroll",
        "//modules:weights",
        "//modules/core:module_specs",
        "//tensordict/core:restore",
    ],
    deps = [":replica"],
)

tandem_library(
    name = "initial_weights",
    implementation_deps = [
        "//base:text",
        "//envs:acting_weights",
        "//modules:weights",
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
    name = "curriculum",
    implementation_deps = [
        "//base:text",
        "//tensordict/layout:numbers",
        "//third_party/abseil",
    ],
    deps = [
        "//distributed:actor_options",
        "//distributed/wire:env_changes",
        "//envs:episode_tracker",
        "//envs:info_means",
        "//trainers:learners",
        "//trainers/config:curriculum_settings",
    ],
)

tandem_library(
    name = "env_variants",
    implementation_deps = [
        "//base:status",
        "//base:text",
        "//third_party/abseil",
        "//trainers/checkpoint:env_file",
        "//trainers/trained:video_job",
    ],
    deps = [
        "//base:args",
        "//distributed/actor:shard_env",
        "//trainers/config:settings",
    ],
)

tandem_library(
    name = "best_policy",
    implementation_deps = [
        "//base:replacement",
        "//base:status",
        "//base:text",
        "//tensordict:files",
        "//third_party/abseil",
        "//trainers/checkpoint:env_file",
        "//trainers/checkpoint:weights_digest",
        "//trainers/records:evaluation_text",
    ],
    deps = [
        "//trainers/config:settings",
        "//trainers/records:run_log",
    ],
)

tandem_library(
    name = "evaluation_process",
    implementation_deps = [
        "//base:args_bytes",
        "//base:handover",
        "//base:status",
        "//tensordict/encoding:codec",
        "//trainers:idle_threads",
        "//trainers/config:settings",
        "//trainers/trained:evaluate_run",
    ],
    deps = [
        "//base:args",
        "//base:channel",
        "//base:worker_process",
        "//envs:evaluate",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "interim_evaluations",
    implementation_deps = [
        ":stop_signal",
        "//base:status",
        "//base:text",
        "//trainers/records:evaluation_text",
    ],
    deps = [
        ":best_policy",
        ":evaluation_process",
        "//trainers/records:run_log",
    ],
)

tandem_units()
