load("//tools/bazel:rules.bzl", "tandem_library", "tandem_units")

tandem_library(
    name = "action_values",
    implementation_deps = [
        ":categorical",
        "//kernels:arrays",
        "//tensordict/layout:numbers",
    ],
    deps = [
        "//modules/plan:lowering",
        "//specs:spec",
    ],
)

tandem_library(
    name = "mlp_operation",
    implementation_deps = [
        "//kernels:mlp",
        "//modules/fused:mlp_node",
    ],
    deps = [
        "//modules/fused:mlp_layers",
        "//modules/plan:lowering",
    ],
)

tandem_library(
    name = "categorical",
    implementation_deps = [
        "//kernels:softmax",
    ],
    deps = [
        "//modules/plan:lowering",
    ],
)

tandem_library(
    name = "columns",
    implementation_deps = [
        "//kernels:arrays",
        "//third_party/libtorch",
    ],
    deps = [
        "//modules/plan:lowering",
    ],
)

tandem_library(
    name = "recurrent_operation",
    implementation_deps = [
        ":mlp_operation",
        "//kernels:recurrent",
        "//modules/fused:mlp_layers",
        "//specs:step_keys",
    ],
    deps = [
        "//modules:recurrent",
        "//modules/plan:lowering",
    ],
)

tandem_library(
    name = "normal",
    implementation_deps = [
        "//kernels:arrays",
    ],
    deps = [
        "//kernels:normal",
        "//modules/plan:lowering",
    ],
)

tandem_library(
    name = "bounded_actions",
    implementation_deps = ["//tensordict/layout:numbers"],
    deps = [
        "//modules/plan:lowering",
        "//specs:spec",
    ],
)

tandem_library(
    name = "sampler_hooks",
    implementation_deps = [
        ":categorical",
        ":columns",
        ":normal",
        "//modules/core:module_specs",
        "//tensordict/layout:numbers",
    ],
    deps = [
        "//modules/core:action_form",
        "//modules/plan:lowering",
    ],
)

tandem_units()
