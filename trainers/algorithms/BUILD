load("//tools/bazel:rules.bzl", "tandem_library", "tandem_units")

tandem_library(
    name = "dqn",
    hdrs = [],
    implementation_deps = [
        "//modules:weights",
        "//objectives:loss_head",
        "//objectives:target_network",
        "//trainers:algorithm",
        "//trainers:optimizer",
        "//trainers/update:gradient_step",
        "//trainers/update:q_policy",
        "//trainers/update:replay_batches",
    ],
)

tandem_library(
    name = "impala",
    hdrs = [],
    implementation_deps = [
        "//objectives:loss_head",
        "//trainers:algorithm",
        "//trainers:optimizer",
        "//trainers/update:gradient_step",
        "//trainers/update:minibatches",
        "//trainers/update:policy_checks",
    ],
)

tandem_library(
    name = "ppo",
    hdrs = [],
    implementation_deps = [
        "//objectives:loss_head",
        "//objectives:value_estimators",
        "//trainers:algorithm",
        "//trainers:optimizer",
        "//trainers/update:gradient_step",
        "//trainers/update:minibatches",
        "//trainers/update:policy_checks",
        "//trainers/update:value_norm",
    ],
)

tandem_library(
    name = "pqn",
    hdrs = [],
    implementation_deps = [
        "//objectives:autograd_head",
        "//objectives:value_estimators",
        "//trainers:algorithm",
        "//trainers:optimizer",
        "//trainers/update:gradient_step",
        "//trainers/update:minibatches",
        "//trainers/update:q_policy",
    ],
)

tandem_library(
    name = "r2d2",
    hdrs = [],
    implementation_deps = [
        "//modules:weights",
        "//objectives:target_network",
        "//trainers/update:gradient_step",
        "//trainers/update:q_policy",
        "//trainers/update:replay_batches",
    ],
)

tandem_library(
    name = "sac",
    hdrs = [],
    implementation_deps = [
        "//modules:weights",
        "//objectives:loss_head",
        "//objectives:target_network",
        "//trainers:algorithm",
        "//trainers:optimizer",
        "//trainers/update:gradient_step",
        "//trainers/update:policy_checks",
        "//trainers/update:replay_batches",
    ],
)

tandem_library(
    name = "td3",
    hdrs = [],
    implementation_deps = [
        "//modules:weights",
        "//objectives:target_network",
        "//trainers/update:gradient_step",
        "//trainers/update:policy_checks",
        "//trainers/update:replay_batches",
    ],
)

tandem_units()
