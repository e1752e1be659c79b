load("//tools/bazel:rules.bzl", "tandem_test")

tandem_test(
    name = "composite_test",
    deps = [
        "//specs:composite",
        "//specs:env_specs",
        "//tests/support:expect",
        "//tests/support:tensors",
        "//tests/support:test_device",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "spec_test",
    deps = [
        "//specs:spec",
        "//tests/support:expect",
        "//tests/support:tensors",
        "//tests/support:test_device",
        "//third_party/libtorch",
    ],
)
