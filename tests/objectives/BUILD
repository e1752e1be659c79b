load("//tools/bazel:rules.bzl", "tandem_test")

tandem_test(
    name = "adam_test",
    torch_nn = True,
    deps = [
        "//base:bytes",
        "//objectives:adam",
        "//tests/support:expect",
        "//tests/support:kernel_paths",
        "//tests/support:tensors",
        "//tests/support/device:test_device",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "ppo_loss_test",
    deps = [
        "//modules:model",
        "//modules:policies",
        "//modules:sequential",
        "//modules:wrap",
        "//objectives:ppo_loss",
        "//tests/support:expect",
        "//tests/support:tensors",
        "//tests/support/device:test_device",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "schedule_test",
    deps = ["//objectives:schedule"],
)

tandem_test(
    name = "value_estimators_test",
    torch_nn = True,
    deps = [
        "//modules:mlp",
        "//modules:policies",
        "//modules:wrap",
        "//objectives:impala_loss",
        "//objectives:value_estimators",
        "//objectives/core:value_pass",
        "//tensordict:indexing",
        "//tensordict:key_ops",
        "//tests/support:expect",
        "//tests/support:tensors",
        "//tests/support/device:test_device",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "dqn_loss_test",
    deps = [
        "//modules:q_values",
        "//modules:sequential",
        "//modules:wrap",
        "//objectives:dqn_loss",
        "//tests/support:tensors",
        "//tests/support/device:test_device",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "sac_loss_test",
    torch_nn = True,
    deps = [
        "//modules:mlp",
        "//modules:policies",
        "//modules:sequential",
        "//modules:wrap",
        "//objectives:sac_loss",
        "//tests/support:tensors",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "target_network_test",
    torch_nn = True,
    deps = [
        "//modules:weights",
        "//modules:wrap",
        "//objectives:adam",
        "//objectives:target_network",
        "//tests/support:expect",
        "//tests/support:tensors",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "heads_test",
    size = "medium",
    tags = ["threaded"],
    deps = [
        "//modules:exploration",
        "//modules/core:samplers",
        "//modules/models:built_in_models",
        "//objectives/heads:dqn_head",
        "//objectives/heads:impala_head",
        "//objectives/heads:ppo_head",
        "//objectives/heads:sac_head",
        "//tensordict:key_ops",
        "//tests/support:expect",
        "//tests/support:kernel_paths",
        "//tests/support:model_cases",
        "//tests/support:tensors",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "value_pass_test",
    deps = [
        "//modules:wrap",
        "//objectives:value_estimators",
        "//objectives/core:run_model",
        "//objectives/core:value_pass",
        "//specs:env_specs",
        "//tests/support:kernel_paths",
        "//tests/support:model_cases",
        "//tests/support:tensors",
        "//tests/support/device:test_device",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "autograd_head_test",
    deps = [
        "//modules:exploration",
        "//modules:mlp",
        "//modules:wrap",
        "//objectives:autograd_head",
        "//tests/support:expect",
        "//tests/support:kernel_paths",
        "//tests/support:model_cases",
        "//tests/support:tensors",
        "//third_party/libtorch",
    ],
)
