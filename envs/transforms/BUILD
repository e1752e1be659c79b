load("//tools/bazel:rules.bzl", "tandem_library")

tandem_library(
    name = "transformed_env",
    deps = [
        "//envs:env",
        "//envs:step_layout",
        "//modules:transform",
    ],
)

tandem_library(
    name = "primer",
    deps = [
        ":transformed_env",
        "//envs:env",
        "//modules:model",
        "//modules:module",
        "//modules:transform",
        "//specs:composite",
        "//tensordict:layout",
        "//third_party/libtorch",
    ],
)
