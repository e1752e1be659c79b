load("//tools/bazel:rules.bzl", "tandem_library", "tandem_units")

tandem_library(
    name = "dqn",
    hdrs = [],
    implementation_deps = [
        ":backward_pass",
        ":off_policy",
        "//modules:weights",
        "//modules/core:module_specs",
        "//objectives:target_network",
        "//objectives/heads:dqn_head",
        "//trainers:algorithm",
        "//trainers:optimizer",
    ],
)

tandem_library(
    name = "impala",
    hdrs = [],
    implementation_deps = [
        ":backward_pass",
        ":explained_variance",
        ":on_policy",
        "//objectives/heads:impala_head",
        "//trainers:algorithm",
        "//trainers:optimizer",
    ],
)

tandem_library(
    name = "off_policy",
    implementation_deps = [
        ":row_picker",
        "//accelerator:transfer",
        "//base:file",
        "//base:memory",
        "//base:status",
        "//envs:step_layout",
        "//modules/core:module_specs",
        "//modules/core:samplers",
        "//replay:footprint",
        "//tensordict:shape_ops",
        "//third_party/abseil",
        "//trainers/config:paths",
    ],
    deps = [
        ":backward_pass",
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
        ":policy_checks",
        "//accelerator:transfer",
        "//modules:sequential",
        "//modules/core:module_specs",
        "//modules/core:samplers",
        "//objectives:value_estimators",
        "//tensordict:shape_ops",
        "//tensordict/layout:direct_copy",
        "//tensordict/layout:numbers",
        "//third_party/abseil",
        "//third_party/libtorch",
        "//trainers:optimizer",
    ],
    deps = [
        ":row_picker",
        "//accelerator:captured_step",
        "//objectives:schedule",
        "//trainers:algorithm",
    ],
)

tandem_library(
    name = "ppo",
    hdrs = [],
    implementation_deps = [
        ":backward_pass",
        ":explained_variance",
        ":on_policy",
        "//modules/core:module_specs",
        "//objectives:value_estimators",
        "//objectives/heads:ppo_head",
        "//trainers:algorithm",
        "//trainers:optimizer",
    ],
)

tandem_library(
    name = "sac",
    hdrs = [],
    implementation_deps = [
        ":backward_pass",
        ":off_policy",
        ":policy_checks",
        "//modules:weights",
        "//modules/core:module_specs",
        "//modules/core:samplers",
        "//objectives:target_network",
        "//objectives/heads:sac_head",
        "//tensordict/core:restore",
        "//third_party/libtorch",
        "//trainers:algorithm",
        "//trainers:optimizer",
    ],
)

tandem_library(
    name = "policy_checks",
    implementation_deps = [
        "//base:args",
        "//modules/core:module_specs",
        "//modules/core:samplers",
    ],
    deps = [
        "//modules:exploration",
        "//specs:env_specs",
    ],
)

tandem_library(
    name = "backward_pass",
    implementation_deps = [
        "//accelerator:host_values",
        "//third_party/libtorch",
    ],
    deps = [
        "//accelerator:captured_step",
        "//trainers:algorithm",
        "//trainers:optimizer",
    ],
)

tandem_library(
    name = "row_picker",
    implementation_deps = [
        "//modules/plan:parallel",
        "//tensordict/layout",
        "//tensordict/layout:direct_copy",
        "//tensordict/layout:plain_tensor",
        "//third_party/libtorch",
    ],
    deps = ["//tensordict:container"],
)

tandem_library(
    name = "explained_variance",
    deps = [
        "//tensordict:container",
        "//trainers:learners",
    ],
)

tandem_units()
