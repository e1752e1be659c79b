load("//tools/bazel:rules.bzl", "tandem_library", "tandem_package")

tandem_library(
    name = "algorithm",
    deps = [
        ":learners",
        "//base:args",
        "//base:at_startup",
        "//base:registry",
        "//base:rng",
        "//modules:model",
        "//modules:module",
        "//tensordict:container",
    ],
)

tandem_library(
    name = "config_file",
    deps = [
        "//base:args",
        "//base:file",
        "//base:status",
        "//base:text",
        "//third_party/abseil",
        "//third_party/yaml_cpp",
    ],
)

tandem_library(
    name = "ppo",
    hdrs = [],
    deps = [
        ":algorithm",
        ":on_policy",
        ":optimizer",
        "//objectives:fused_ppo_loss",
        "//objectives:value_estimators",
    ],
    alwayslink = True,
)

tandem_library(
    name = "progress",
    deps = [
        "//base:text",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "run_folder",
    deps = [
        ":report",
        ":tensorboard",
        ":text_files",
        "//base:deadline",
        "//base:status",
        "//base:text",
        "//third_party/abseil",
        "//third_party/nlohmann_json",
    ],
)

tandem_library(
    name = "run_log",
    deps = [
        ":algorithm",
        ":progress",
        ":report",
        ":run_folder",
        ":settings",
        "//base:status",
        "//distributed:actor_options",
        "//envs:episode_tracker",
        "//envs:evaluate",
        "//tensordict:numbers",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "settings",
    deps = [
        ":algorithm",
        "//base:args",
        "//base:status",
        "//distributed:actor_options",
        "//distributed:admission",
        "//distributed:devices",
        "//distributed:job",
        "//distributed:job_limits",
        "//distributed/collective:group_options",
        "//distributed/net:address",
        "//distributed/net:token",
        "//envs:evaluate",
        "//envs:registry",
        "//envs/batched:batched_env",
        "//envs/gym:gym_env",
        "//envs/transforms:transform_registry",
        "//modules:model",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "train",
    linkopts = ["-ldl"],
    deps = [
        ":learner",
        ":local_learners",
        ":settings",
        ":stop_signal",
        "//base:args",
        "//base:file",
        "//base:heap",
        "//base:status",
        "//distributed:devices",
        "//distributed/collective:monitor",
        "//kernels:switch",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
    alwayslink = True,
)

tandem_library(
    name = "weights_digest",
    deps = [
        "//tensordict:container",
        "//third_party/abseil",
        "//third_party/openssl",
    ],
)

tandem_library(
    name = "record_rollout",
    deps = [
        ":trained_run",
        "//base:args",
        "//base:memory",
        "//base:status",
        "//distributed:shard_runner",
        "//envs:collector",
        "//envs/transforms:primer",
        "//tensordict:codec",
        "//tensordict:files",
        "//tensordict:shape_ops",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "checkpoints",
    deps = [
        ":config_file",
        ":manifest",
        "//base:args",
        "//base:file",
        "//base:status",
        "//base:text",
        "//distributed/collective:group",
        "//replay:replay_buffer",
        "//replay:replay_files",
        "//tensordict:container",
        "//tensordict:files",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "config_match",
    deps = [
        "//base:args",
        "//base:text",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "event_relay",
    deps = [
        "//base:bytes",
        "//distributed:actor_options",
        "//distributed/collective:group",
        "//distributed/collective:monitor",
    ],
)

tandem_library(
    name = "learner",
    srcs = [
        "learner.cc",
        "learner_start.cc",
    ],
    deps = [
        ":checkpoints",
        ":config_file",
        ":config_match",
        ":event_relay",
        ":run_log",
        ":settings",
        ":shard_episodes",
        ":trainee",
        ":weights_digest",
        "//base:args",
        "//base:deadline",
        "//base:status",
        "//base:text",
        "//distributed:distributed_collector",
        "//distributed:identity",
        "//distributed/collective:group",
        "//tensordict:files",
        "//tensordict:numbers",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "learners",
    deps = [
        "//base:deadline",
        "//base:status",
        "//distributed/collective:group",
        "//tensordict:plain_tensor",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "local_learners",
    deps = [
        "//base:args",
        "//base:args_bytes",
        "//base:deadline",
        "//base:handover",
        "//base:status",
        "//base:worker_process",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "manifest",
    deps = [
        "//base:checksum",
        "//base:file",
        "//base:status",
        "//third_party/abseil",
        "//third_party/nlohmann_json",
    ],
)

tandem_library(
    name = "shard_episodes",
    deps = [
        "//distributed:distributed_collector",
        "//distributed:shares",
        "//envs:episode_tracker",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "stop_signal",
)

tandem_library(
    name = "trainee",
    deps = [
        ":algorithm",
        ":settings",
        "//base:args",
        "//base:status",
        "//base:streams",
        "//distributed:devices",
        "//distributed:identity",
        "//distributed:shard_runner",
        "//distributed:shares",
        "//distributed/collective:group",
        "//envs:acting_weights",
        "//modules:global_generator",
        "//modules:model",
        "//modules:transform",
        "//modules:weights",
        "//tensordict:restore",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "impala",
    hdrs = [],
    deps = [
        ":algorithm",
        ":on_policy",
        ":optimizer",
        "//objectives:impala_loss",
    ],
    alwayslink = True,
)

tandem_library(
    name = "dqn",
    hdrs = [],
    deps = [
        ":algorithm",
        ":off_policy",
        ":optimizer",
        "//modules:module",
        "//modules:weights",
        "//objectives:fused_dqn_loss",
        "//objectives:target_network",
    ],
    alwayslink = True,
)

tandem_library(
    name = "sac",
    hdrs = [],
    deps = [
        ":algorithm",
        ":off_policy",
        ":optimizer",
        "//modules:module",
        "//modules:weights",
        "//objectives:fused_sac_loss",
        "//objectives:target_network",
        "//tensordict:restore",
        "//third_party/libtorch",
    ],
    alwayslink = True,
)

tandem_library(
    name = "off_policy",
    deps = [
        ":algorithm",
        "//base:file",
        "//base:memory",
        "//base:status",
        "//envs:step_layout",
        "//modules:exploration",
        "//modules:module",
        "//objectives:schedule",
        "//objectives:value_estimators",
        "//replay:footprint",
        "//replay:replay_buffer",
        "//tensordict:shape_ops",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "on_policy",
    deps = [
        ":algorithm",
        "//modules:exploration",
        "//modules:module",
        "//modules:parallel",
        "//modules:sequential",
        "//tensordict:direct_copy",
        "//tensordict:layout",
        "//tensordict:plain_tensor",
        "//tensordict:shape_ops",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "optimizer",
    deps = [
        ":algorithm",
        "//base:args",
        "//objectives:adam",
        "//objectives:loss_pass",
        "//objectives:schedule",
    ],
)

tandem_library(
    name = "report",
    deps = [
        ":svg_chart",
        "//third_party/abseil",
        "//third_party/nlohmann_json",
    ],
)

tandem_library(
    name = "svg_chart",
    deps = ["//third_party/abseil"],
)

tandem_library(
    name = "tensorboard",
    deps = [
        "//base:bytes",
        "//base:checksum",
    ],
)

tandem_library(
    name = "trained_run",
    deps = [
        ":checkpoints",
        ":config_file",
        ":run_folder",
        ":settings",
        "//base:args",
        "//base:status",
        "//base:text",
        "//distributed:devices",
        "//distributed:job",
        "//distributed:shard_runner",
        "//envs:acting_weights",
        "//modules:module",
        "//modules:transform",
        "//modules:weights",
        "//tensordict:files",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "use_run",
    deps = [
        ":settings",
        ":trained_run",
        "//base:streams",
        "//distributed:job_limits",
        "//distributed:shard_runner",
        "//envs:acting_weights",
        "//envs:evaluate",
        "//envs:export_folder",
        "//envs/gym:gym_env",
        "//envs/transforms:transform_registry",
        "//envs/transforms:transformed_env",
        "//kernels:switch",
        "//modules:weights",
        "//specs:composite",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "text_files",
    deps = [
        "//base:status",
        "//base:text",
        "//third_party/abseil",
        "//third_party/nlohmann_json",
    ],
)

# What users depend on, for an algorithm of their own.
tandem_package(
    name = "trainers",
    deps = [
        ":algorithm",
        ":learners",
        ":optimizer",
        "//distributed",
        "//objectives",
        "//replay",
    ],
)
