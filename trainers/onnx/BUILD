load("//tools/bazel:rules.bzl", "tandem_library", "tandem_units")

tandem_library(
    name = "graph",
    implementation_deps = [
        "//base:args",
        "//base:proto_writer",
        "//base:text",
        "//tensordict/layout:plain_tensor",
        "//third_party/abseil",
    ],
    deps = ["//third_party/libtorch"],
)

tandem_library(
    name = "recording",
    deps = [":graph"],
)

tandem_library(
    name = "translator",
    implementation_deps = [
        ":operators",
        "//base:args",
    ],
    deps = [
        ":graph",
        ":recording",
    ],
)

tandem_library(
    name = "policy_graph",
    implementation_deps = [
        ":translator",
        "//envs/core:step_layout",
        "//envs/export:export_check",
        "//envs/transforms:transform_registry",
        "//modules/core:global_generator",
        "//modules/core:module_tensors",
        "//specs:step_keys",
        "//third_party/nlohmann_json",
    ],
    deps = [
        "//envs/export:export_folder",
        "//modules:module",
    ],
)

tandem_library(
    name = "operators",
    srcs = [
        "arithmetic_rules.cc",
        "layer_rules.cc",
        "operators.cc",
        "shape_rules.cc",
    ],
    deps = [":translator"],
)

tandem_units()
