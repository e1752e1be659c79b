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
        ":saved_weights",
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
    name = "saved_weights",
    implementation_deps = [
        "//base:args",
        "//base:replacement",
        "//base:status",
        "//base:text",
        "//tensordict:files",
        "//third_party/abseil",
        "//trainers/checkpoint:checkpoints",
        "//trainers/checkpoint:weights_digest",
        "//trainers/config:config_file",
        "//trainers/records:run_folder",
    ],
    deps = ["//tensordict:container"],
)

tandem_library(
    name = "evaluate_run",
    implementation_deps = [
        ":video_job",
        "//base:streams",
        "//distributed/actor:shard_env",
        "//distributed/learner:job_limits",
        "//envs/agents:agent_specs",
        "//kernels:switch",
        "//trainers/config:settings",
        "//trainers/records:evaluation_text",
        "//trainers/records:run_folder",
    ],
    deps = [
        ":trained_run",
        "//envs:evaluate",
        "//trainers/records:progress",
        "//trainers/records:text_files",
    ],
)

tandem_library(
    name = "video_job",
    implementation_deps = [
        "//base:args_bytes",
        "//base:text",
        "//envs:python_options",
        "//third_party/abseil",
        "//trainers/config:new_defaults",
    ],
    deps = ["//distributed:job"],
)

tandem_library(
    name = "export_run",
    implementation_deps = [
        "//envs:acting_weights",
        "//envs:export_check",
        "//envs:export_folder",
        "//envs:python_options",
        "//envs/agents:agent_specs",
        "//envs/agents:group_unroll",
        "//envs/gym:gym_env",
        "//modules:weights",
        "//trainers/checkpoint:env_file",
        "//trainers/config:settings",
        "//trainers/onnx:policy_graph",
    ],
    deps = [":trained_run"],
)

tandem_library(
    name = "weight_source",
    implementation_deps = [
        ":saved_weights",
        "//base:file",
        "//base:status",
        "//base:text",
        "//envs:export_folder",
        "//envs/agents:group_unroll",
        "//trainers/checkpoint:weights_digest",
        "//trainers/config:config_file",
        "//trainers/records:run_folder",
    ],
    deps = [
        "//base:args",
        "//tensordict:container",
    ],
)

tandem_units()
