load("//tools/bazel:rules.bzl", "tandem_test")

tandem_test(
    name = "examples_test",
    size = "medium",
    data = [
        "//examples:ensemble",
        "//examples:own_loop",
        "//examples:per_sample_gradients",
        "//examples:recurrent_policy",
    ],
    deps = [
        "//tests/support:files",
        "//tests/support:process",
    ],
)
