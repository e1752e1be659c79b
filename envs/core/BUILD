load("//tools/bazel:rules.bzl", "tandem_library", "tandem_units")

tandem_library(
    name = "step_layout",
    deps = [
        "//specs:env_specs",
        "//tensordict:container",
        "//tensordict/layout",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "step_slots",
    implementation_deps = [
        "//modules/core:step_view",
        "//tensordict:key_ops",
        "//tensordict/core:same_layout",
        "//tensordict/layout:plain_tensor",
    ],
    deps = [
        ":step_layout",
        "//modules:context",
        "//tensordict:container",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "value_check",
    implementation_deps = [
        "//tensordict/layout:plain_tensor",
    ],
    deps = [
        "//specs:env_specs",
        "//tensordict:container",
    ],
)

tandem_library(
    name = "python_options",
    implementation_deps = ["//base:text"],
    deps = ["//base:args"],
)

tandem_library(
    name = "env_specs_json",
    implementation_deps = [
        "//base:status",
        "//specs:spec_json",
    ],
    deps = [
        "//specs:env_specs",
        "//third_party/nlohmann_json",
    ],
)

tandem_library(
    name = "acting_weights",
    deps = [
        "//modules:transform",
        "//tensordict/core:restore",
    ],
)

tandem_library(
    name = "plain_batch",
    implementation_deps = [
        "//base:args",
        "//modules/core:step_view",
        "//tensordict/core:same_layout",
        "//tensordict/layout:numbers",
        "//third_party/libtorch",
    ],
    deps = ["//envs:env"],
)

tandem_library(
    name = "hosted_envs",
    deps = ["//envs:registry"],
)

tandem_library(
    name = "warnings",
    implementation_deps = ["//base:text"],
)

tandem_library(
    name = "info_log",
    deps = ["//base:bytes"],
)

tandem_library(
    name = "out_of_process_env",
    deps = ["//envs:env"],
)

tandem_units()
