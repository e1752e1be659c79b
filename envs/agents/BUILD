load("//tools/bazel:rules.bzl", "tandem_library", "tandem_units")

tandem_library(
    name = "agent_specs",
    implementation_deps = [
        "//base:args",
        "//base:text",
        "//envs/core:step_slots",
        "//modules/core:step_view",
        "//specs:composite",
        "//third_party/abseil",
    ],
    deps = [
        "//modules:module",
        "//specs:env_specs",
    ],
)

tandem_library(
    name = "games",
    implementation_deps = [
        ":agent_specs",
        "//envs/core:step_layout",
        "//envs/transforms:casts",
        "//envs/transforms:transformed_env",
    ],
    deps = [
        ":stepped_env",
        "//envs:plain_env",
    ],
)

tandem_library(
    name = "group_env",
    implementation_deps = [
        ":agent_specs",
        "//envs/core:step_layout",
        "//modules/core:step_view",
    ],
    deps = [
        ":games",
        ":roster",
        "//envs:env",
    ],
)

tandem_library(
    name = "group_unroll",
    implementation_deps = [
        "//specs:step_keys",
        "//tensordict/layout",
    ],
    deps = ["//tensordict:container"],
)

tandem_library(
    name = "match",
    implementation_deps = [
        ":group_unroll",
        "//modules/core:step_view",
        "//tensordict:shape_ops",
        "//tensordict/core:restore",
        "//third_party/abseil",
    ],
    deps = [
        ":games",
        ":group_runner",
        ":scoreboard",
        "//envs:env",
    ],
)

tandem_library(
    name = "players",
    implementation_deps = [
        "//modules/core:module_specs",
    ],
    deps = [
        ":row_copier",
        "//modules:module",
        "//modules/plan:inference",
    ],
)

tandem_library(
    name = "roster",
    implementation_deps = [
        ":agent_specs",
        "//base:text",
        "//envs/core:step_layout",
        "//specs:composite",
        "//third_party/abseil",
    ],
    deps = [
        "//base:args",
        "//specs:env_specs",
    ],
)

tandem_library(
    name = "row_copier",
    deps = ["//tensordict:container"],
)

tandem_library(
    name = "scoreboard",
    deps = [
        ":games",
        ":roster",
        "//envs:info",
    ],
)

tandem_library(
    name = "stepped_env",
    implementation_deps = [
        "//envs/core:step_layout",
        "//envs/core:step_slots",
        "//modules/core:step_view",
        "//tensordict/core:restore",
        "//tensordict/layout:numbers",
    ],
    deps = [
        ":row_copier",
        "//envs:env",
    ],
)

tandem_library(
    name = "turn_recorder",
    implementation_deps = [
        "//envs/core:step_layout",
        "//tensordict/layout",
    ],
    deps = [":row_copier"],
)

tandem_library(
    name = "padding",
    implementation_deps = [
        "//specs:env_specs",
        "//specs:step_keys",
        "//tensordict/layout",
        "//tensordict/layout:numbers",
    ],
    deps = ["//tensordict:container"],
)

tandem_library(
    name = "group_runner",
    implementation_deps = [
        "//envs/core:step_layout",
        "//envs/transforms:transformed_env",
        "//modules/core:module_specs",
        "//specs:step_keys",
        "//tensordict:shape_ops",
        "//tensordict/core:restore",
        "//tensordict/layout",
    ],
    deps = [
        ":games",
        ":group_env",
        ":players",
        ":turn_recorder",
        "//envs/core:value_check",
        "//modules:transform",
    ],
)

tandem_units()
