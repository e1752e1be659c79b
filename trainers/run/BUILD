load("//tools/bazel:rules.bzl", "tandem_library")

tandem_library(
    name = "train",
    linkopts = ["-ldl"],
    deps = [
        ":learner",
        ":learner_processes",
        ":stop_signal",
        "//base:args",
        "//base:file",
        "//base:heap",
        "//base:status",
        "//distributed/collective:monitor",
        "//distributed/device:devices",
        "//kernels:switch",
        "//third_party/abseil",
        "//third_party/libtorch",
        "//trainers/config:settings",
    ],
    alwayslink = True,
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
        ":event_relay",
        ":shard_episodes",
        ":training_state",
        "//base:args",
        "//base:deadline",
        "//base:status",
        "//base:text",
        "//distributed:distributed_collector",
        "//distributed/collective:group",
        "//distributed/wire:identity",
        "//tensordict:files",
        "//tensordict/layout:numbers",
        "//third_party/abseil",
        "//third_party/libtorch",
        "//trainers/checkpoint:checkpoints",
        "//trainers/checkpoint:weights_digest",
        "//trainers/config:config_file",
        "//trainers/config:config_match",
        "//trainers/config:settings",
        "//trainers/records:run_log",
    ],
)

tandem_library(
    name = "learner_processes",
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
    name = "shard_episodes",
    deps = [
        "//distributed:distributed_collector",
        "//distributed/learner:shares",
        "//envs:episode_tracker",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "stop_signal",
)

tandem_library(
    name = "training_state",
    deps = [
        "//base:args",
        "//base:status",
        "//base:streams",
        "//distributed/actor:shard_runner",
        "//distributed/collective:group",
        "//distributed/device:devices",
        "//distributed/learner:shares",
        "//distributed/wire:identity",
        "//envs:acting_weights",
        "//modules:model",
        "//modules:transform",
        "//modules:weights",
        "//modules/core:global_generator",
        "//tensordict/core:restore",
        "//third_party/abseil",
        "//trainers:algorithm",
        "//trainers/config:settings",
    ],
)
