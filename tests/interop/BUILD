load("@rules_shell//shell:sh_test.bzl", "sh_test")
load("//tools/bazel:rules.bzl", "tandem_binary")

package(default_testonly = True)

tandem_binary(
    name = "bridge",
    srcs = ["bridge.cc"],
    deps = [
        "//base:status",
        "//tensordict:arithmetic",
        "//tensordict:files",
        "//tensordict:indexing",
        "//tensordict:join",
        "//tensordict:key_ops",
        "//tensordict:reductions",
        "//tensordict:shape_ops",
        "//tensordict:value_ops",
        "//tensordict/encoding:stored_form",
        "//tensordict/layout",
        "//tests/support:tensors",
        "//third_party/abseil",
        "//third_party/nlohmann_json",
    ],
)

tandem_binary(
    name = "func_bridge",
    srcs = ["func_bridge.cc"],
    torch_nn = True,
    deps = [
        "//base:status",
        "//modules:functional",
        "//modules:mlp",
        "//modules:wrap",
        "//modules/func:grad",
        "//modules/func:jacobian",
        "//modules/func:vmap",
        "//tensordict:files",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)

tandem_binary(
    name = "objectives_bridge",
    srcs = ["objectives_bridge.cc"],
    torch_nn = True,
    deps = [
        "//base:status",
        "//modules:mlp",
        "//modules:policies",
        "//modules:q_values",
        "//modules:sequential",
        "//modules:weights",
        "//modules:wrap",
        "//objectives:dqn_loss",
        "//objectives:impala_loss",
        "//objectives:ppo_loss",
        "//objectives:sac_loss",
        "//objectives:value_estimators",
        "//tensordict:files",
        "//tensordict:shape_ops",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)

tandem_binary(
    name = "env_bridge",
    srcs = ["env_bridge.cc"],
    deps = [
        "//base:status",
        "//envs",
        "//envs:registry",
        "//envs/mujoco",
        "//tensordict:files",
        "//tensordict:join",
        "//third_party/abseil",
    ],
)

[
    sh_test(
        name = name + "_test",
        size = "large",
        srcs = ["//tests/support:run_pytest.sh"],
        args = ["$(rootpath @tandem_%s//:python)" % name] + only,
        data = glob(["*.py"]) + [
            ":bridge",
            ":env_bridge",
            ":func_bridge",
            ":objectives_bridge",
            "//cli:tandem",
            "//configs",
            "//examples:exported_policy.py",
            "@tandem_%s//:python" % name,
        ],
        tags = tags,
    )
    for name, tags, only in [
        ("python", [], []),
        # It needs a second PyTorch, so it runs only when it is named.
        (
            "python_newest",
            ["manual"],
            [
                "--ignore-glob=*/test_[gs]*.py",
                "--ignore-glob=*/test_tensorboard.py",
                "--ignore-glob=*/test_torchrl.py",
            ],
        ),
    ]
]
