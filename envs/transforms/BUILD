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
        "//tensordict/layout",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "casts",
    deps = [
        ":keyed",
        ":transform_keys",
        "//modules:transform",
        "//tensordict:shape_ops",
    ],
)

tandem_library(
    name = "history",
    deps = [
        ":keyed",
        ":transform_keys",
        "//envs:step_layout",
        "//modules:module",
        "//modules:transform",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "images",
    deps = [
        ":keyed",
        ":transform_keys",
        "//modules:transform",
        "//tensordict/layout",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "keyed",
    deps = [
        ":transform_keys",
        "//modules:transform",
        "//specs:env_specs",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "running_norm",
    deps = [
        ":keyed",
        ":transform_keys",
        "//envs:step_layout",
        "//modules:transform",
        "//modules/core:step_view",
        "//tensordict/core:same_layout",
        "//tensordict/layout",
        "//tensordict/layout:numbers",
        "//tensordict/layout:plain_tensor",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "scaling",
    deps = [
        ":keyed",
        ":transform_keys",
        "//modules:transform",
    ],
)

tandem_library(
    name = "stepping",
    deps = [
        ":keyed",
        "//envs:step_layout",
        "//modules:transform",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "structure",
    deps = [
        ":keyed",
        ":transform_keys",
        "//modules:module",
        "//modules:transform",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "transform_registry",
    deps = [
        ":casts",
        ":history",
        ":images",
        ":keyed",
        ":primer",
        ":running_norm",
        ":scaling",
        ":stepping",
        ":structure",
        "//base:args",
        "//base:at_startup",
        "//base:registry",
        "//base:status",
        "//base:text",
        "//modules:transform",
        "//modules/core:step_view",
        "//tensordict/encoding:stored_form",
        "//tensordict/layout",
        "//tensordict/layout:plain_tensor",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "transform_keys",
    deps = ["//tensordict:key"],
)
