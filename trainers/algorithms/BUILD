load("//tools/bazel:rules.bzl", "tandem_library", "tandem_units")

tandem_library(
    name = "dqn",
    hdrs = [],
    implementation_deps = [
        ":off_policy",
        "//modules:weights",
        "//modules/core:module_specs",
        "//objectives:target_network",
        "//objectives/heads:fused_dqn_loss",
        "//trainers:algorithm",
        "//trainers:optimizer",
    ],
)

tandem_library(
    name = "impala",
    hdrs = [],
    implementation_deps = [
        ":on_policy",
        "//objectives:impala_loss",
        "//trainers:algorithm",
        "//trainers:optimizer",
    ],
)

tandem_library(
    name = "off_policy",
    implementation_deps = [
        "//base:file",
        "//base:memory",
        "//base:status",
        "//envs:step_layout",
        "//modules/core:module_specs",
        "//replay:footprint",
        "//tensordict:shape_ops",
        "//third_party/abseil",
    ],
    deps = [
        "//modules:exploration",
        "//objectives:schedule",
        "//objectives:value_estimators",
        "//replay:replay_buffer",
        "//trainers:algorithm",
    ],
)

tandem_library(
    name = "on_policy",
    implementation_deps = [
        "//modules:exploration",
        "//modules:sequential",
        "//modules/core:module_specs",
        "//modules/plan:parallel",
        "//tensordict:shape_ops",
        "//tensordict/layout",
        "//tensordict/layout:direct_copy",
        "//tensordict/layout:plain_tensor",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
    deps = ["//trainers:algorithm"],
)

tandem_library(
    name = "ppo",
    hdrs = [],
    implementation_deps = [
        ":on_policy",
        "//objectives:value_estimators",
        "//objectives/heads:fused_ppo_loss",
        "//trainers:algorithm",
        "//trainers:optimizer",
    ],
)

tandem_library(
    name = "sac",
    hdrs = [],
    implementation_deps = [
        ":off_policy",
        "//modules:weights",
        "//modules/core:module_specs",
        "//objectives:target_network",
        "//objectives/heads:fused_sac_loss",
        "//tensordict/core:restore",
        "//third_party/libtorch",
        "//trainers:algorithm",
        "//trainers:optimizer",
    ],
)

tandem_units()
