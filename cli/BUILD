load("//tools/bazel:rules.bzl", "tandem_binary", "tandem_library")

tandem_library(
    name = "commands",
    deps = [
        "//base:deadline",
        "//base:status",
        "//base:text",
        "//distributed:actor",
        "//third_party/abseil",
        "//trainers:config_file",
        "//trainers:run_folder",
        "//trainers:train",
    ],
)

tandem_library(
    name = "main",
    hdrs = [],
    public = True,
    deps = [
        ":commands",
        "//base:init",
        "//base:text",
        "//envs",
        "//third_party/abseil",
        "//third_party/cli11",
        "//trainers:ppo",
    ],
    alwayslink = True,
)

tandem_binary(
    name = "tandem",
    visibility = ["//visibility:public"],
    deps = [":main"],
)
