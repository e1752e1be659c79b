load("//tools/bazel:rules.bzl", "tandem_library", "tandem_units")

tandem_library(
    name = "raw_batch",
    implementation_deps = [
        "//tensordict/layout:plain_tensor",
    ],
    deps = [
        "//objectives:keys",
        "//specs:env_specs",
        "//tensordict:container",
    ],
)

tandem_library(
    name = "raw_results",
    implementation_deps = [
        "//third_party/libtorch",
    ],
    deps = [
        "//tensordict:container",
    ],
)

tandem_library(
    name = "sac_head",
    implementation_deps = [
        ":raw_batch",
        ":raw_results",
        "//modules/core:samplers",
        "//modules/plan:executor",
        "//objectives/core:soft_actions",
        "//tensordict/layout:plain_tensor",
        "//third_party/libtorch",
    ],
    deps = [
        ":head",
        "//objectives:sac_loss",
    ],
)

tandem_library(
    name = "scores",
    implementation_deps = [
        ":head",
        "//modules/core:samplers",
        "//modules/operations:columns",
    ],
    deps = [
        "//modules/plan:lowering",
    ],
)

tandem_library(
    name = "impala_head",
    implementation_deps = [
        ":raw_batch",
        ":raw_results",
        ":scores",
        "//objectives/core:traces",
        "//tensordict/layout",
        "//third_party/libtorch",
    ],
    deps = [
        ":head",
        "//modules/plan:executor",
        "//objectives:impala_loss",
        "//objectives/core:value_pass",
    ],
)

tandem_library(
    name = "dqn_head",
    implementation_deps = [
        ":raw_batch",
        ":raw_results",
        "//objectives/core:run_model",
        "//third_party/libtorch",
    ],
    deps = [
        ":head",
        "//modules/plan:executor",
        "//objectives:dqn_loss",
    ],
)

tandem_library(
    name = "ppo_head",
    implementation_deps = [
        ":raw_batch",
        ":raw_results",
        "//modules/core:samplers",
        "//third_party/libtorch",
    ],
    deps = [
        ":head",
        ":scores",
        "//modules/plan:executor",
        "//objectives:ppo_loss",
    ],
)

tandem_library(
    name = "head",
    deps = [
        ":raw_results",
        "//accelerator:host_values",
        "//modules:module",
        "//modules/plan:lowering",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "planned_calls",
    implementation_deps = [
        "//modules/core:module_specs",
        "//modules/plan:executor",
        "//modules/plan:inference",
        "//modules/plan:lowering",
        "//objectives/core:run_model",
        "//specs:step_keys",
        "//tensordict/layout",
        "//tensordict/layout:plain_tensor",
    ],
    deps = ["//objectives:autograd_head"],
)

tandem_units()
