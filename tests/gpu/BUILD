load("//tools/bazel:rules.bzl", "tandem_test")

tandem_test(
    name = "gpu_test",
    size = "large",
    tags = ["gpu"],
    deps = [
        "//distributed:devices",
        "//distributed:upload",
        "//distributed/collective:group",
        "//tests/cli:tandem_program",
        "//tests/support:expect",
        "//tests/support:tensors",
    ],
)
