load("//tools/bazel:rules.bzl", "tandem_library")

tandem_library(
    name = "built_in_models",
    hdrs = [],
    deps = [
        ":concatenate",
        ":encoder",
        "//modules:exploration",
        "//modules:mlp",
        "//modules:model",
        "//modules:policies",
        "//modules:q_values",
        "//modules:recurrent",
        "//modules:wrap",
        "//specs:composite",
    ],
    alwayslink = True,
)

tandem_library(
    name = "encoder",
    deps = [
        ":concatenate",
        "//base:args",
        "//base:text",
        "//modules:conv_net",
        "//modules:module",
        "//modules:sequential",
        "//modules:wrap",
        "//specs:composite",
        "//specs:env_specs",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "concatenate",
    deps = [
        "//modules:module",
        "//modules:wrap",
        "//modules/plan:stock",
        "//third_party/libtorch",
    ],
)
