load("//tools/bazel:rules.bzl", "tandem_binary", "tandem_library")
load("//tools/bazel:version.bzl", "VERSION")
load(":commit.bzl", "commit_source")

tandem_library(
    name = "commands",
    deps = [
        ":inspect",
        "//base:heap",
        "//base:status",
        "//base:text",
        "//distributed:actor",
        "//distributed:actor_options",
        "//distributed:job_limits",
        "//distributed:remote_actor",
        "//envs:check_env",
        "//envs:registry",
        "//tensordict:files",
        "//third_party/abseil",
        "//third_party/nlohmann_json",
        "//trainers:config_file",
        "//trainers:record_rollout",
        "//trainers:run_folder",
        "//trainers:settings",
        "//trainers:stop_signal",
        "//trainers:train",
        "//trainers:use_run",
    ],
)

tandem_library(
    name = "program",
    srcs = ["main.cc"],
    hdrs = [],
    deps = [
        ":commands",
        ":version",
        "//base:init",
        "//base:text",
        "//envs",
        "//third_party/abseil",
        "//third_party/cli11",
        "//trainers:dqn",
        "//trainers:impala",
        "//trainers:ppo",
        "//trainers:sac",
    ],
    alwayslink = True,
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

commit_source(name = "commit")

tandem_library(
    name = "main",
    srcs = [":commit"],
    hdrs = [],
    public = True,
    deps = [":program"],
    alwayslink = True,
)

tandem_binary(
    name = "tandem",
    visibility = ["//visibility:public"],
    deps = [":main"] + select({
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
        "//tensordict:layout",
        "//third_party/abseil",
        "//third_party/nlohmann_json",
    ],
)

tandem_library(
    name = "statistics",
    deps = ["//third_party/libtorch"],
)
