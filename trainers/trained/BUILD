load("//tools/bazel:rules.bzl", "tandem_library", "tandem_units")

tandem_library(
    name = "env_job",
    implementation_deps = [
        "//base:status",
        "//third_party/abseil",
        "//trainers/config:config_file",
        "//trainers/config:new_defaults",
    ],
    deps = [
        "//base:args",
        "//distributed:job",
    ],
)

tandem_library(
    name = "record_rollout",
    implementation_deps = [
        ":env_job",
        ":trained_run",
        "//base:memory",
        "//base:status",
        "//distributed/actor:shard_env",
        "//envs:collector",
        "//envs:step_layout",
        "//envs/agents:agent_specs",
        "//envs/transforms:primer",
        "//modules/core:step_view",
        "//tensordict:files",
        "//tensordict:shape_ops",
        "//tensordict/encoding:codec",
        "//third_party/libtorch",
    ],
    deps = [
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "trained_run",
    implementation_deps = [
        "//base:status",
        "//base:text",
        "//distributed/actor:shard_env",
        "//distributed/device:devices",
        "//envs:acting_weights",
        "//envs/agents:group_unroll",
        "//modules:weights",
        "//tensordict:files",
        "//third_party/abseil",
        "//trainers/checkpoint:checkpoints",
        "//trainers/config:config_file",
        "//trainers/config:settings",
        "//trainers/records:run_folder",
    ],
    deps = [
        "//base:args",
        "//distributed:job",
        "//distributed/actor:team",
        "//modules:module",
        "//modules:transform",
    ],
)

tandem_library(
    name = "use_run",
    implementation_deps = [
        "//base:streams",
        "//distributed/actor:shard_env",
        "//distributed/learner:job_limits",
        "//envs:acting_weights",
        "//envs:export_folder",
        "//envs:python_options",
        "//envs/agents:agent_specs",
        "//envs/agents:group_unroll",
        "//envs/gym:gym_env",
        "//envs/transforms:transform_registry",
        "//envs/transforms:transformed_env",
        "//kernels:switch",
        "//modules:weights",
        "//specs:composite",
        "//third_party/libtorch",
        "//trainers/config:settings",
    ],
    deps = [
        ":trained_run",
        "//envs:evaluate",
    ],
)

tandem_units()
