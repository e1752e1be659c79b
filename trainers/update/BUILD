load("//tools/bazel:rules.bzl", "tandem_library", "tandem_units")

tandem_library(
    name = "row_picker",
    implementation_deps = [
        "//modules/fused:parallel",
        "//tensordict/layout",
        "//tensordict/layout:direct_copy",
        "//tensordict/layout:plain_tensor",
        "//third_party/libtorch",
    ],
    deps = ["//tensordict:container"],
)

tandem_library(
    name = "batches",
    deps = [
        "//modules:context",
        "//tensordict:container",
    ],
)

tandem_library(
    name = "gradient_step",
    implementation_deps = [
        "//accelerator:captured_step",
        "//accelerator:host_values",
        "//modules/plan",
    ],
    deps = [
        ":batches",
        "//objectives:loss_head",
        "//trainers:algorithm",
        "//trainers:optimizer",
    ],
)

tandem_library(
    name = "minibatches",
    implementation_deps = [
        ":model_keys",
        ":row_picker",
        "//accelerator:captured_step",
        "//accelerator:transfer",
        "//modules/core:samplers",
        "//objectives:keys",
        "//specs:step_keys",
        "//tensordict:shape_ops",
        "//tensordict/layout:direct_copy",
        "//tensordict/layout:numbers",
        "//third_party/abseil",
        "//trainers/core:explained_variance",
    ],
    deps = [
        ":batches",
        "//trainers:algorithm",
    ],
)

tandem_library(
    name = "policy_checks",
    implementation_deps = [
        "//modules:sequential",
        "//modules/core:samplers",
        "//specs:step_keys",
        "//tensordict/core:holds",
    ],
    deps = [
        "//modules:exploration",
        "//trainers:algorithm",
    ],
)

tandem_library(
    name = "q_policy",
    implementation_deps = [
        ":policy_checks",
        "//objectives/core:run_model",
        "//specs:step_keys",
    ],
    deps = [
        "//modules:exploration",
        "//objectives:schedule",
        "//trainers:algorithm",
    ],
)

tandem_library(
    name = "value_norm",
    implementation_deps = [
        "//objectives/core:per_row",
        "//tensordict/core:restore",
    ],
    deps = [
        "//objectives:value_estimators",
        "//trainers:algorithm",
    ],
)

tandem_library(
    name = "sequences",
    implementation_deps = [
        "//specs:env_specs",
        "//specs:step_keys",
        "//tensordict:shape_ops",
    ],
    deps = ["//replay:replay_buffer"],
)

tandem_library(
    name = "replay_setup",
    implementation_deps = [
        ":model_keys",
        "//base:memory",
        "//base:paths",
        "//base:status",
        "//envs/core:step_layout",
        "//modules/core:module_specs",
        "//replay:footprint",
        "//specs:step_keys",
        "//tensordict:shape_ops",
        "//third_party/abseil",
    ],
    deps = [
        "//replay:replay_buffer",
        "//trainers:algorithm",
    ],
)

tandem_library(
    name = "model_keys",
    implementation_deps = [
        "//modules:exploration",
        "//modules/core:samplers",
        "//specs:step_keys",
    ],
    deps = ["//modules:model"],
)

tandem_library(
    name = "transitions",
    implementation_deps = [
        ":model_keys",
        "//specs:step_keys",
        "//tensordict:key_ops",
    ],
    deps = [
        "//envs/transforms:renormalizer",
        "//envs/transforms:running_norm",
        "//objectives:value_estimators",
        "//trainers:algorithm",
    ],
)

tandem_library(
    name = "replay_batches",
    implementation_deps = [
        ":model_keys",
        ":replay_setup",
        ":row_picker",
        ":sequences",
        ":transitions",
        "//accelerator:transfer",
        "//envs/core:step_layout",
        "//modules/core:module_specs",
        "//specs:step_keys",
        "//tensordict:shape_ops",
        "//third_party/abseil",
    ],
    deps = [
        ":batches",
        "//objectives:autograd_head",
        "//objectives:schedule",
        "//objectives:value_estimators",
        "//replay:replay_buffer",
        "//trainers:algorithm",
    ],
)

tandem_units()
