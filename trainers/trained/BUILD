load("//tools/bazel:rules.bzl", "tandem_library")

tandem_library(
    name = "record_rollout",
    deps = [
        ":trained_run",
        "//base:args",
        "//base:memory",
        "//base:status",
        "//distributed/actor:shard_runner",
        "//envs:collector",
        "//envs/transforms:primer",
        "//tensordict:files",
        "//tensordict:shape_ops",
        "//tensordict/encoding:codec",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "trained_run",
    deps = [
        "//base:args",
        "//base:status",
        "//base:text",
        "//distributed:job",
        "//distributed/actor:shard_runner",
        "//distributed/device:devices",
        "//envs:acting_weights",
        "//modules:module",
        "//modules:transform",
        "//modules:weights",
        "//tensordict:files",
        "//third_party/abseil",
        "//trainers/checkpoint:checkpoints",
        "//trainers/config:config_file",
        "//trainers/config:settings",
        "//trainers/records:run_folder",
    ],
)

tandem_library(
    name = "use_run",
    deps = [
        ":trained_run",
        "//base:streams",
        "//distributed/actor:shard_runner",
        "//distributed/learner:job_limits",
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
        "//trainers/config:settings",
    ],
)
