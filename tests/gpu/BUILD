load("//tools/bazel:rules.bzl", "tandem_test")

tandem_test(
    name = "gpu_test",
    size = "large",
    tags = ["gpu"],
    deps = [
        "//distributed/collective:group",
        "//distributed/device:devices",
        "//distributed/learner:upload",
        "//tests/cli:algorithm_cases",
        "//tests/cli:tandem_program",
        "//tests/support:expect",
        "//tests/support:tensors",
    ],
)
