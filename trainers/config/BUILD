load("//tools/bazel:rules.bzl", "tandem_library")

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
    name = "settings",
    deps = [
        "//base:args",
        "//base:status",
        "//distributed:actor_options",
        "//distributed:job",
        "//distributed/collective:group_options",
        "//distributed/device:devices",
        "//distributed/learner:admission",
        "//distributed/learner:job_limits",
        "//distributed/net:address",
        "//distributed/net:token",
        "//envs:evaluate",
        "//envs:registry",
        "//envs/batched:batched_env",
        "//envs/gym:gym_env",
        "//envs/transforms:transform_registry",
        "//modules:model",
        "//third_party/abseil",
        "//trainers:algorithm",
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
