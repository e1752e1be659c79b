load("//tools/bazel:rules.bzl", "tandem_library", "tandem_units")

tandem_library(
    name = "actor_critic_terms",
    deps = [
        ":per_row",
        ":run_model",
        "//accelerator:host_values",
        "//tensordict:container",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "traces",
    implementation_deps = [
        ":per_row",
        "//modules/core:scan",
        "//third_party/libtorch",
    ],
    deps = [
        "//objectives:keys",
        "//objectives:value_estimators",
        "//tensordict:container",
    ],
)

tandem_library(
    name = "soft_actions",
    implementation_deps = [
        "//modules/core:module_specs",
        "//modules/core:samplers",
        "//third_party/libtorch",
    ],
    deps = [
        "//modules:module",
        "//objectives:sac_loss",
    ],
)

tandem_library(
    name = "value_pass",
    implementation_deps = [
        ":run_model",
        "//modules/plan",
        "//specs:env_specs",
        "//specs:step_keys",
        "//tensordict:join",
        "//tensordict:shape_ops",
        "//tensordict/layout",
        "//tensordict/layout:direct_copy",
        "//tensordict/layout:numbers",
        "//tensordict/layout:plain_tensor",
        "//third_party/libtorch",
    ],
    deps = [
        "//modules:module",
        "//modules/plan:inference",
    ],
)

tandem_library(
    name = "flat_parameters",
    implementation_deps = [
        "//base:bytes",
        "//tensordict/layout",
    ],
    deps = [
        "//tensordict:container",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "run_model",
    implementation_deps = [
        ":per_row",
        "//modules/core:module_tensors",
        "//modules/core:samplers",
        "//specs:step_keys",
        "//tensordict:shape_ops",
        "//third_party/abseil",
    ],
    deps = [
        "//modules:module",
    ],
)

tandem_library(
    name = "per_row",
    implementation_deps = [
        "//specs:env_specs",
        "//third_party/libtorch",
    ],
    deps = [
        "//objectives:keys",
        "//tensordict:container",
    ],
)

tandem_units()
