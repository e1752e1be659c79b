load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools/bazel:rules.bzl", "tandem_binary", "tandem_library")
load("//tools/bazel:version.bzl", "VERSION")
load(":commit.bzl", "commit_source")

tandem_library(
    name = "commands",
    implementation_deps = [
        "//trainers/doctor:catalogue",
        "//trainers/records:record",
        "//trainers/sweep:compare",
        "//trainers/trained:evaluate_run",
        "//trainers/trained:export_run",
        "//trainers/trained:saved_weights",
    ],
    deps = [
        ":env_check",
        ":inspect",
        ":run_config",
        "//base:status",
        "//base:text",
        "//base/process:heap",
        "//base/process:stop_signal",
        "//distributed:actor_options",
        "//distributed:remote_actor",
        "//distributed/actor",
        "//distributed/learner:job_limits",
        "//tensordict:files",
        "//third_party/abseil",
        "//trainers/config:settings",
        "//trainers/doctor",
        "//trainers/records:run_folder",
        "//trainers/run:train",
        "//trainers/sweep",
        "//trainers/trained:record_rollout",
    ],
)

tandem_library(
    name = "env_check",
    implementation_deps = [
        "//distributed/setup:team",
        "//envs:collector",
        "//envs/agents:agent_specs",
    ],
    deps = [
        ":run_config",
        "//base:args",
        "//base:interpreter",
        "//base:text",
        "//distributed:job",
        "//distributed/setup:shard_env",
        "//envs:check_env",
        "//envs:registry",
        "//envs/core:python_options",
        "//third_party/abseil",
        "//trainers:algorithm",
        "//trainers/config:env_job",
        "//trainers/config:settings",
    ],
)

tandem_library(
    name = "program",
    srcs = ["main.cc"],
    hdrs = [],
    deps = [":command_line"],
    alwayslink = True,
)

tandem_library(
    name = "command_line",
    implementation_deps = ["//distributed/actor:local_actors"],
    deps = [
        ":commands",
        ":version",
        "//base:init",
        "//base:text",
        "//base/process:openmp",
        "//envs",
        "//third_party/abseil",
        "//third_party/cli11",
        "//trainers/algorithms:dqn",
        "//trainers/algorithms:impala",
        "//trainers/algorithms:ppo",
        "//trainers/algorithms:pqn",
        "//trainers/algorithms:r2d2",
        "//trainers/algorithms:sac",
        "//trainers/algorithms:td3",
    ],
)

tandem_library(
    name = "run_config",
    implementation_deps = [
        "//base:status",
        "//trainers/config:config_file",
        "//trainers/config:new_defaults",
        "//trainers/records:run_folder",
    ],
    deps = ["//base:args"],
)

tandem_library(
    name = "version",
    local_defines = ['TANDEM_VERSION=\\"%s\\"' % VERSION],
    deps = [
        "//kernels:switch",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)

commit_source(
    name = "commit",
    visibility = ["//python:__subpackages__"],
)

tandem_library(
    name = "main",
    srcs = [":commit"],
    hdrs = [],
    public = True,
    deps = [
        ":program",
        "//trainers",
    ],
    alwayslink = True,
)

tandem_binary(
    name = "tandem",
    visibility = ["//visibility:public"],
    deps = [
        ":main",
        ":robots",
    ],
)

cc_library(
    name = "robots",
    visibility = ["//python:__subpackages__"],
    deps = select({
        ":without_mujoco": [],
        "//conditions:default": ["//envs/mujoco"],
    }),
)

config_setting(
    name = "without_mujoco",
    define_values = {"tandem_mujoco": "false"},
)

tandem_library(
    name = "inspect",
    deps = [
        ":statistics",
        "//base:text",
        "//tensordict:container",
        "//tensordict/layout",
        "//third_party/abseil",
        "//third_party/nlohmann_json",
    ],
)

tandem_library(
    name = "statistics",
    deps = ["//third_party/libtorch"],
)
