load("//tools/bazel:rules.bzl", "tandem_library", "tandem_units")

tandem_library(
    name = "config_file",
    implementation_deps = [
        ":map_keys",
        "//base:status",
        "//base:text",
        "//base/files:file",
        "//third_party/yaml_cpp",
    ],
    deps = [
        "//base:args",
        "//base:paths",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "config_match",
    implementation_deps = [
        "//base:text",
        "//third_party/abseil",
    ],
    deps = [
        "//base:args",
    ],
)

tandem_library(
    name = "map_keys",
    implementation_deps = [
        ":peek",
        "//base:text",
        "//third_party/abseil",
    ],
    deps = ["//base:args"],
)

tandem_library(
    name = "new_defaults",
    implementation_deps = [
        ":peek",
        "//base:interpreter",
        "//modules/models:model_ids",
        "//trainers:algorithm",
    ],
    deps = [
        "//base:args",
    ],
)

tandem_library(
    name = "early_limits",
    implementation_deps = [
        "//base:text",
        "//distributed/learner:index_range",
        "//distributed/learner:job_limits",
        "//distributed/net:frame",
        "//envs/agents:agent_specs",
        "//modules/models:inputs",
        "//modules/models:model_ids",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
    deps = [
        ":settings",
        "//base:args",
        "//specs:env_specs",
    ],
)

tandem_library(
    name = "settings",
    implementation_deps = [
        ":early_limits",
        ":peek",
        "//base:interpreter",
        "//base:paths",
        "//base:status",
        "//base:text",
        "//distributed/device:devices",
        "//distributed/learner:admission",
        "//distributed/learner:job_limits",
        "//distributed/net:token",
        "//envs:registry",
        "//envs/batched:batched_env",
        "//envs/core:python_options",
        "//envs/transforms:transform_registry",
        "//modules:model",
        "//third_party/abseil",
        "//trainers:algorithm",
    ],
    deps = [
        ":curriculum_settings",
        "//accelerator:precision",
        "//base:args",
        "//distributed:actor_options",
        "//distributed:job",
        "//distributed/collective:group_options",
        "//distributed/device:switches",
        "//distributed/net:address",
        "//envs/rollouts:evaluate",
    ],
)

tandem_library(
    name = "curriculum_settings",
    implementation_deps = [
        ":peek",
        "//base:text",
        "//third_party/abseil",
    ],
    deps = ["//base:args"],
)

tandem_library(
    name = "env_job",
    implementation_deps = [
        ":config_file",
        ":new_defaults",
        "//base:status",
        "//third_party/abseil",
    ],
    deps = [
        "//base:args",
        "//distributed:job",
    ],
)

tandem_library(
    name = "peek",
    implementation_deps = ["//envs/core:python_options"],
    deps = ["//base:args"],
)

tandem_library(
    name = "file_names",
)

tandem_units()
