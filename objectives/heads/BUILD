load("//tools/bazel:rules.bzl", "tandem_library")

tandem_library(
    name = "fused_dqn_loss",
    deps = [
        ":fused_loss",
        ":fused_network",
        ":raw_batch",
        ":raw_results",
        "//kernels:action_values",
        "//modules:module",
        "//modules/plan:parallel",
        "//modules/plan:stages",
        "//objectives:dqn_loss",
    ],
)

tandem_library(
    name = "fused_network",
    deps = [
        ":raw_results",
        "//kernels:mlp",
        "//modules:module",
        "//modules/plan:fused_mlp",
        "//modules/plan:stages",
        "//modules/plan:stock",
    ],
)

tandem_library(
    name = "fused_ppo_loss",
    deps = [
        ":fused_loss",
        ":fused_network",
        ":raw_batch",
        ":raw_results",
        "//kernels:normal",
        "//kernels:softmax",
        "//modules:module",
        "//modules/plan:parallel",
        "//modules/plan:stages",
        "//objectives:ppo_loss",
    ],
)

tandem_library(
    name = "fused_sac_loss",
    deps = [
        ":fused_loss",
        ":fused_network",
        ":raw_batch",
        ":raw_results",
        "//kernels:normal",
        "//modules:module",
        "//modules/plan:parallel",
        "//modules/plan:stages",
        "//objectives:sac_loss",
    ],
)

tandem_library(
    name = "raw_batch",
    deps = [
        "//objectives:keys",
        "//tensordict:container",
        "//tensordict/layout:plain_tensor",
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
        "//modules:context",
        "//objectives/core:loss_pass",
        "//tensordict:container",
    ],
)
