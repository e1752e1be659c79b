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
        "//accelerator:captured_step",
        "//base:status",
        "//base:text",
        "//base/process:stop_signal",
        "//distributed/device:devices",
        "//distributed/learner:ask_description",
        "//distributed/learner:round_source",
        "//distributed/wire:identity",
        "//envs/rollouts:info_means",
        "//tensordict:files",
        "//tensordict/files:older_save",
        "//tensordict/layout:numbers",
        "//third_party/libtorch",
        "//trainers/checkpoint:env_file",
        "//trainers/checkpoint:weights_digest",
        "//trainers/config:config_file",
        "//trainers/config:config_match",
        "//trainers/config:early_limits",
        "//trainers/config:file_names",
        "//trainers/config:new_defaults",
        "//trainers/records:evaluation_text",
        "//trainers/records:text_files",
        "//trainers/trained:evaluate_run",
    ],
    deps = [
        ":curriculum",
        ":event_relay",
        ":shard_episodes",
        "//base:args",
        "//base:deadline",
        "//base/process:watchdog",
        "//distributed:distributed_collector",
        "//distributed/collective:group",
        "//third_party/abseil",
        "//trainers/checkpoint:checkpoint_writer",
        "//trainers/checkpoint:checkpoints",
        "//trainers/config:settings",
        "//trainers/interim:interim_evaluations",
        "//trainers/records:run_log",
        "//trainers/replica:training_state",
        "//trainers/trained:weight_source",
    ],
)

tandem_library(
    name = "learner_processes",
    implementation_deps = [
        "//base:args_bytes",
        "//base:deadline",
        "//base:status",
        "//base/process:handover",
        "//third_party/abseil",
    ],
    deps = [
        "//base:args",
        "//base/process:worker_process",
    ],
)

tandem_library(
    name = "shard_episodes",
    implementation_deps = ["//third_party/libtorch"],
    deps = [
        "//distributed:distributed_collector",
        "//distributed/learner:index_range",
        "//envs/rollouts:episode_tracker",
    ],
)

tandem_library(
    name = "train",
    implementation_deps = [
        ":learner",
        ":learner_processes",
        "//base:status",
        "//base/files:file",
        "//base/process:heap",
        "//base/process:idle_threads",
        "//base/process:stop_signal",
        "//distributed/collective:monitor",
        "//distributed/device:switches",
        "//distributed/net:address",
        "//third_party/libtorch",
        "//trainers/config:settings",
        "//trainers/records:metrics_server",
    ],
    deps = [
        "//base:args",
        "//third_party/abseil",
        "//trainers/records:watcher",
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
        "//envs/rollouts:episode_tracker",
        "//envs/rollouts:info_means",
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
        "//distributed/setup:shard_env",
        "//trainers/config:settings",
    ],
)

tandem_units()
