load("//tools/bazel:rules.bzl", "tandem_library", "tandem_units")

tandem_library(
    name = "record_rollout",
    implementation_deps = [
        ":trained_run",
        "//base:memory",
        "//base:status",
        "//distributed/setup:shard_env",
        "//envs:collector",
        "//envs/agents:agent_specs",
        "//envs/core:step_layout",
        "//envs/transforms:primer",
        "//modules/core:step_view",
        "//tensordict:files",
        "//tensordict:shape_ops",
        "//tensordict/encoding:codec",
        "//third_party/libtorch",
        "//trainers/config:env_job",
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
        "//distributed/device:devices",
        "//distributed/setup:shard_env",
        "//envs/agents:group_unroll",
        "//envs/core:acting_weights",
        "//modules:weights",
        "//third_party/abseil",
        "//trainers/config:config_file",
        "//trainers/config:settings",
        "//trainers/records:run_folder",
    ],
    deps = [
        "//base:args",
        "//distributed:job",
        "//distributed/setup:team",
        "//modules:module",
        "//modules:transform",
    ],
)

tandem_library(
    name = "saved_weights",
    implementation_deps = [
        "//base:args",
        "//base:status",
        "//base:text",
        "//base/files:replacement",
        "//tensordict:files",
        "//third_party/abseil",
        "//trainers/checkpoint:checkpoints",
        "//trainers/checkpoint:weights_digest",
        "//trainers/config:config_file",
        "//trainers/records:run_folder",
        "//trainers/records:text_files",
    ],
    deps = ["//tensordict:container"],
)

tandem_library(
    name = "evaluate_run",
    implementation_deps = [
        ":video_job",
        "//base:streams",
        "//distributed/learner:job_limits",
        "//distributed/setup:shard_env",
        "//envs/agents:agent_specs",
        "//kernels:switch",
        "//trainers/config:settings",
        "//trainers/records:evaluation_text",
        "//trainers/records:run_folder",
        "//trainers/records:text_files",
    ],
    deps = [
        ":trained_run",
        "//envs/rollouts:evaluate",
        "//trainers/records:progress",
        "//trainers/records:record",
    ],
)

tandem_library(
    name = "video_job",
    implementation_deps = [
        "//base:args_bytes",
        "//base:text",
        "//envs/core:python_options",
        "//third_party/abseil",
        "//trainers/config:peek",
    ],
    deps = ["//distributed:job"],
)

tandem_library(
    name = "export_run",
    implementation_deps = [
        "//base:args_bytes",
        "//envs/agents:agent_specs",
        "//envs/agents:group_unroll",
        "//envs/core:acting_weights",
        "//envs/core:python_options",
        "//envs/export:export_check",
        "//envs/export:export_folder",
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
        "//base:status",
        "//base:text",
        "//base/files:file",
        "//envs/agents:group_unroll",
        "//envs/export:export_folder",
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
