load("//tools/bazel:rules.bzl", "tandem_library", "tandem_package", "tandem_units")

tandem_library(
    name = "adam",
    implementation_deps = [
        "//kernels:adam",
        "//kernels:switch",
        "//objectives/core:flat_parameters",
        "//tensordict/core:holds",
        "//tensordict/core:restore",
        "//third_party/libtorch",
    ],
    deps = [
        "//tensordict:container",
    ],
)

tandem_library(
    name = "dqn_loss",
    implementation_deps = [
        "//objectives/core:per_row",
        "//objectives/core:run_model",
        "//third_party/libtorch",
    ],
    deps = [
        ":keys",
        "//modules:module",
        "//tensordict:container",
    ],
)

tandem_library(
    name = "impala_loss",
    implementation_deps = [
        "//objectives/core:actor_critic_terms",
        "//objectives/core:per_row",
        "//objectives/core:run_model",
        "//objectives/core:traces",
        "//objectives/core:value_pass",
        "//tensordict:key_ops",
        "//third_party/libtorch",
    ],
    deps = [
        ":value_estimators",
        "//modules:module",
        "//tensordict:container",
    ],
)

tandem_library(
    name = "keys",
    deps = ["//tensordict:key"],
)

tandem_library(
    name = "ppo_loss",
    implementation_deps = [
        "//objectives/core:actor_critic_terms",
        "//objectives/core:per_row",
        "//objectives/core:run_model",
        "//specs:env_specs",
        "//third_party/libtorch",
    ],
    deps = [
        ":keys",
        "//modules:module",
        "//tensordict:container",
    ],
)

tandem_library(
    name = "sac_loss",
    implementation_deps = [
        "//modules/core:samplers",
        "//objectives/core:per_row",
        "//objectives/core:run_model",
        "//objectives/core:soft_actions",
        "//third_party/libtorch",
    ],
    deps = [
        ":keys",
        "//modules:module",
        "//tensordict:container",
    ],
)

tandem_library(name = "schedule")

tandem_library(
    name = "target_network",
    implementation_deps = [
        "//kernels:arrays",
        "//kernels:switch",
        "//modules:weights",
        "//tensordict/layout:plain_tensor",
        "//third_party/libtorch",
    ],
    deps = [
        "//modules:module",
    ],
)

tandem_library(
    name = "value_estimators",
    implementation_deps = [
        "//objectives/core:per_row",
        "//objectives/core:run_model",
        "//objectives/core:traces",
        "//objectives/core:value_pass",
        "//third_party/libtorch",
    ],
    deps = [
        ":keys",
        "//modules:module",
        "//tensordict:container",
    ],
)

# What users depend on.
tandem_package(
    name = "objectives",
    objects = [
        ":units",
        "//objectives/core:units",
        "//objectives/heads:units",
    ],
    deps = [
        ":adam",
        ":autograd_head",
        ":dqn_loss",
        ":impala_loss",
        ":keys",
        ":loss_head",
        ":ppo_loss",
        ":sac_loss",
        ":schedule",
        ":target_network",
        ":value_estimators",
        "//modules",
    ],
)

tandem_library(
    name = "loss_head",
    implementation_deps = [
        "//objectives/heads:dqn_head",
        "//objectives/heads:impala_head",
        "//objectives/heads:ppo_head",
        "//objectives/heads:sac_head",
    ],
    deps = [
        ":dqn_loss",
        ":impala_loss",
        ":ppo_loss",
        ":sac_loss",
        "//modules:module",
    ],
)

tandem_library(
    name = "autograd_head",
    implementation_deps = [
        "//objectives/core:per_row",
        "//objectives/heads:planned_calls",
    ],
    deps = [
        ":keys",
        ":loss_head",
    ],
)

tandem_units()
