load("//tools/bazel:rules.bzl", "tandem_test")

tandem_test(
    name = "specs_test",
    size = "medium",
    srcs = [
        "composite_test.cc",
        "discrete_test.cc",
        "spec_json_test.cc",
        "spec_properties_test.cc",
        "spec_test.cc",
        "stacked_test.cc",
    ],
    deps = [
        "//specs:composite",
        "//specs:env_specs",
        "//specs:spec",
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
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)
