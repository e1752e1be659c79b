load("//tools/bazel:rules.bzl", "tandem_library", "tandem_package")

tandem_library(
    name = "adam",
    deps = [
        "//kernels:adam",
        "//kernels:switch",
        "//modules:flat_parameters",
        "//tensordict:container",
        "//tensordict:restore",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "ppo_loss",
    deps = [
        ":actor_critic_terms",
        ":columns",
        ":keys",
        ":passes",
        "//modules:module",
        "//tensordict:container",
        "//third_party/libtorch",
    ],
)

tandem_library(name = "schedule")

tandem_library(
    name = "actor_critic_terms",
    deps = [
        "//modules:distributions",
        "//tensordict:container",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "columns",
    deps = [
        ":keys",
        "//tensordict:container",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "dqn_loss",
    deps = [
        ":columns",
        ":keys",
        ":passes",
        "//modules:module",
        "//tensordict:container",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "impala_loss",
    deps = [
        ":actor_critic_terms",
        ":columns",
        ":passes",
        ":traces",
        ":value_estimators",
        "//modules:module",
        "//tensordict:container",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "keys",
    deps = ["//tensordict:key"],
)

tandem_library(
    name = "passes",
    deps = [
        ":columns",
        "//kernels:switch",
        "//modules:module",
        "//modules:stages",
        "//tensordict:direct_copy",
        "//tensordict:plain_tensor",
        "//tensordict:shape_ops",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "sac_loss",
    deps = [
        ":columns",
        ":keys",
        ":passes",
        "//modules:module",
        "//tensordict:container",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "target_network",
    deps = [
        "//kernels:arrays",
        "//kernels:switch",
        "//modules:module",
        "//modules:weights",
        "//tensordict:plain_tensor",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "traces",
    deps = [
        ":columns",
        ":keys",
        "//tensordict:container",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "value_estimators",
    deps = [
        ":columns",
        ":keys",
        ":passes",
        ":traces",
        "//modules:module",
        "//tensordict:container",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "fused_dqn_loss",
    deps = [
        ":dqn_loss",
        ":fused_loss",
        ":fused_network",
        ":raw_batch",
        ":raw_results",
        "//kernels:action_values",
        "//modules:module",
        "//modules:parallel",
        "//modules:stages",
    ],
)

tandem_library(
    name = "fused_network",
    deps = [
        ":raw_results",
        "//kernels:mlp",
        "//modules:fused_mlp",
        "//modules:module",
        "//modules:stages",
        "//modules:stock",
    ],
)

tandem_library(
    name = "fused_ppo_loss",
    deps = [
        ":fused_loss",
        ":fused_network",
        ":ppo_loss",
        ":raw_batch",
        ":raw_results",
        "//kernels:normal",
        "//kernels:softmax",
        "//modules:module",
        "//modules:parallel",
        "//modules:stages",
    ],
)

tandem_library(
    name = "fused_sac_loss",
    deps = [
        ":fused_loss",
        ":fused_network",
        ":raw_batch",
        ":raw_results",
        ":sac_loss",
        "//kernels:normal",
        "//modules:module",
        "//modules:parallel",
        "//modules:stages",
    ],
)

tandem_library(
    name = "loss_pass",
    deps = [
        "//tensordict:container",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "raw_batch",
    deps = [
        ":keys",
        "//tensordict:container",
        "//tensordict:plain_tensor",
    ],
)

tandem_library(
    name = "raw_results",
    deps = [
        "//kernels:arrays",
        "//tensordict:container",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "fused_loss",
    deps = [
        ":loss_pass",
        "//modules:context",
        "//tensordict:container",
    ],
)

# What users depend on.
tandem_package(
    name = "objectives",
    deps = [
        ":adam",
        ":dqn_loss",
        ":impala_loss",
        ":keys",
        ":ppo_loss",
        ":sac_loss",
        ":schedule",
        ":target_network",
        ":value_estimators",
        "//modules",
    ],
)
