load("//tools/bazel:rules.bzl", "tandem_test")

tandem_test(
    name = "composite_test",
    deps = [
        "//specs:composite",
        "//specs:env_specs",
        "//tests/support:expect",
        "//tests/support:tensors",
        "//tests/support/device:test_device",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "spec_test",
    deps = [
        "//specs:spec",
        "//tests/support:expect",
        "//tests/support:tensors",
        "//tests/support/device:test_device",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "spec_properties_test",
    size = "medium",
    deps = [
        "//specs:composite",
        "//specs:spec_json",
        "//tensordict:indexing",
        "//tensordict:join",
        "//tensordict:shape_ops",
        "//tensordict/layout",
        "//tests/support:expect",
        "//tests/support:property",
        "//tests/support:tensors",
        "//tests/support/device:test_device",
        "//tests/tensordict:generators",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "discrete_test",
    deps = [
        "//specs:composite",
        "//specs:spec",
        "//tests/support:expect",
        "//tests/support:tensors",
    ],
)

tandem_test(
    name = "stacked_test",
    deps = [
        "//specs:composite",
        "//tests/support:expect",
        "//tests/support:tensors",
        "//tests/support/device:test_device",
        "//third_party/abseil",
    ],
)

tandem_test(
    name = "spec_json_test",
    deps = [
        "//specs:spec_json",
        "//tests/support:expect",
        "//tests/support:tensors",
        "//third_party/abseil",
    ],
)
