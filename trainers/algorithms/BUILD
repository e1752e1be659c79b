load("//tools/bazel:rules.bzl", "tandem_library")

tandem_library(
    name = "ppo",
    hdrs = [],
    deps = [
        ":on_policy",
        "//objectives:value_estimators",
        "//objectives/heads:fused_ppo_loss",
        "//trainers:algorithm",
        "//trainers:optimizer",
    ],
    alwayslink = True,
)

tandem_library(
    name = "impala",
    hdrs = [],
    deps = [
        ":on_policy",
        "//objectives:impala_loss",
        "//trainers:algorithm",
        "//trainers:optimizer",
    ],
    alwayslink = True,
)

tandem_library(
    name = "dqn",
    hdrs = [],
    deps = [
        ":off_policy",
        "//modules:module",
        "//modules:weights",
        "//objectives:target_network",
        "//objectives/heads:fused_dqn_loss",
        "//trainers:algorithm",
        "//trainers:optimizer",
    ],
    alwayslink = True,
)

tandem_library(
    name = "sac",
    hdrs = [],
    deps = [
        ":off_policy",
        "//modules:module",
        "//modules:weights",
        "//objectives:target_network",
        "//objectives/heads:fused_sac_loss",
        "//tensordict/core:restore",
        "//third_party/libtorch",
        "//trainers:algorithm",
        "//trainers:optimizer",
    ],
    alwayslink = True,
)

tandem_library(
    name = "off_policy",
    deps = [
        "//base:file",
        "//base:memory",
        "//base:status",
        "//envs:step_layout",
        "//modules:exploration",
        "//modules:module",
        "//objectives:schedule",
        "//objectives:value_estimators",
        "//replay:footprint",
        "//replay:replay_buffer",
        "//tensordict:shape_ops",
        "//third_party/abseil",
        "//trainers:algorithm",
    ],
)

tandem_library(
    name = "on_policy",
    deps = [
        "//modules:exploration",
        "//modules:module",
        "//modules:sequential",
        "//modules/plan:parallel",
        "//tensordict:shape_ops",
        "//tensordict/layout",
        "//tensordict/layout:direct_copy",
        "//tensordict/layout:plain_tensor",
        "//third_party/abseil",
        "//third_party/libtorch",
        "//trainers:algorithm",
    ],
)
