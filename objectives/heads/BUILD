load("//tools/bazel:rules.bzl", "tandem_library", "tandem_units")

tandem_library(
    name = "fused_dqn_loss",
    implementation_deps = [
        ":fused_network",
        ":raw_batch",
        ":raw_results",
        "//kernels:action_values",
        "//modules/plan:parallel",
        "//modules/plan:stages",
    ],
    deps = [
        ":fused_loss",
        "//modules:module",
        "//objectives:dqn_loss",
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

tandem_library(
    name = "fused_network",
    implementation_deps = [
        ":raw_results",
        "//modules/plan:stages",
    ],
    deps = [
        "//kernels:mlp",
        "//modules:module",
        "//modules/plan:fused_mlp",
        "//modules/plan:stock",
    ],
)

tandem_library(
    name = "fused_ppo_loss",
    implementation_deps = [
        ":fused_network",
        ":raw_batch",
        ":raw_results",
        "//kernels:normal",
        "//kernels:softmax",
        "//modules/plan:parallel",
        "//modules/plan:stages",
    ],
    deps = [
        ":fused_loss",
        "//modules:module",
        "//objectives:ppo_loss",
    ],
)

tandem_library(
    name = "fused_sac_loss",
    implementation_deps = [
        ":fused_network",
        ":raw_batch",
        ":raw_results",
        "//kernels:normal",
        "//modules/plan:parallel",
        "//modules/plan:stages",
    ],
    deps = [
        ":fused_loss",
        "//modules:module",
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
    implementation_deps = [
        "//kernels:arrays",
        "//third_party/libtorch",
    ],
    deps = ["//tensordict:container"],
)

tandem_units()
