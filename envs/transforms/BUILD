load("//tools/bazel:rules.bzl", "tandem_library")

tandem_library(
    name = "transformed_env",
    deps = [
        "//envs:env",
        "//envs:step_layout",
        "//modules:transform",
    ],
)
