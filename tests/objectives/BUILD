load("//tools/bazel:rules.bzl", "tandem_test")

tandem_test(
    name = "adam_test",
    deps = [
        "//base:bytes",
        "//objectives:adam",
        "//tests/support:expect",
        "//tests/support:kernel_paths",
        "//tests/support:tensors",
        "//tests/support:test_device",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "gae_test",
    deps = [
        "//modules:wrap",
        "//objectives:gae",
        "//tensordict:indexing",
        "//tests/support:expect",
        "//tests/support:tensors",
        "//tests/support:test_device",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "ppo_loss_test",
    deps = [
        "//modules:policies",
        "//modules:wrap",
        "//objectives:ppo_loss",
        "//tests/support:expect",
        "//tests/support:tensors",
        "//tests/support:test_device",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "schedule_test",
    deps = ["//objectives:schedule"],
)
