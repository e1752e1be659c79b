load("//tools/bazel:rules.bzl", "tandem_library")

tandem_library(
    name = "physics",
    deps = [
        "//base:args",
        "//third_party/mujoco",
    ],
)

# What users depend on, for the four robots.
tandem_library(
    name = "mujoco",
    srcs = ["locomotion.cc"],
    hdrs = [],
    public = True,
    deps = [
        ":physics",
        "//base:text",
        "//envs",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
    alwayslink = True,
)
