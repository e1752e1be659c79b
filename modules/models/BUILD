load("//tools/bazel:rules.bzl", "tandem_library", "tandem_units")

tandem_library(
    name = "built_in_models",
    hdrs = [],
    implementation_deps = [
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
    torch_nn = True,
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

tandem_library(
    name = "encoder",
    implementation_deps = [
        ":concatenate",
        "//base:text",
        "//modules:conv_net",
        "//modules:sequential",
        "//modules:wrap",
        "//modules/core:module_specs",
        "//specs:composite",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
    torch_nn = True,
    deps = [
        "//base:args",
        "//modules:module",
        "//specs:env_specs",
    ],
)

tandem_units()
