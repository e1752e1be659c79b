load("//tools/bazel:rules.bzl", "tandem_library", "tandem_test")

tandem_test(
    name = "files_test",
    size = "medium",
    srcs = [
        "codec_test.cc",
        "loading_test.cc",
        "round_trip_test.cc",
        "saving_test.cc",
    ],
    tags = ["threaded"],
    deps = [
        ":generators",
        "//base:bytes",
        "//base:memory",
        "//base:rng",
        "//base/files:replacement",
        "//tensordict:consolidate",
        "//tensordict:files",
        "//tensordict:indexing",
        "//tensordict:shape_ops",
        "//tensordict:value_ops",
        "//tensordict/encoding:codec",
        "//tests/support:expect",
        "//tests/support:files",
        "//tests/support:property",
        "//tests/support:tensors",
        "//tests/support/device:test_device",
        "//third_party/abseil",
    ],
)

tandem_test(
    name = "operations_test",
    size = "medium",
    srcs = [
        "arithmetic_test.cc",
        "direct_copy_test.cc",
        "indexing_test.cc",
        "shape_ops_test.cc",
        "shape_properties_test.cc",
    ],
    deps = [
        ":generators",
        ":samples",
        "//tensordict:arithmetic",
        "//tensordict:indexing",
        "//tensordict:join",
        "//tensordict:reductions",
        "//tensordict:shape_ops",
        "//tensordict:value_ops",
        "//tensordict/layout",
        "//tensordict/layout:direct_copy",
        "//tests/support:expect",
        "//tests/support:property",
        "//tests/support:tensors",
        "//tests/support/device:test_device",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "container_test",
    size = "medium",
    srcs = [
        "key_ops_test.cc",
        "lazy_stack_test.cc",
        "non_tensor_test.cc",
        "tensordict_test.cc",
        "value_ops_test.cc",
    ],
    deps = [
        ":samples",
        "//tensordict:arithmetic",
        "//tensordict:consolidate",
        "//tensordict:container",
        "//tensordict:indexing",
        "//tensordict:join",
        "//tensordict:key_ops",
        "//tensordict:non_tensor",
        "//tensordict:reductions",
        "//tensordict:shape_ops",
        "//tensordict:value_ops",
        "//tensordict/core:non_tensor_ops",
        "//tests/support:expect",
        "//tests/support:tensors",
        "//tests/support/device:test_device",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "generators",
    testonly = True,
    deps = [
        "//base:rng",
        "//tensordict:container",
        "//tensordict:shape_ops",
        "//tensordict/encoding:stored_form",
        "//tensordict/layout",
        "//tests/support:property",
        "//tests/support:tensors",
        "//third_party/googletest",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "samples",
    testonly = True,
    deps = [
        "//tensordict:arithmetic",
        "//tests/support:tensors",
        "//third_party/libtorch",
    ],
)
