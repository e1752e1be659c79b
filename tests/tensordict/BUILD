load("//tools/bazel:rules.bzl", "tandem_library", "tandem_test")

tandem_test(
    name = "codec_test",
    deps = [
        "//base:rng",
        "//tensordict/encoding:codec",
        "//tests/support:expect",
        "//tests/support:tensors",
        "//tests/support/device:test_device",
        "//third_party/abseil",
    ],
)

tandem_test(
    name = "indexing_test",
    deps = [
        "//tensordict:indexing",
        "//tests/support:expect",
        "//tests/support:tensors",
        "//tests/support/device:test_device",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "shape_ops_test",
    deps = [
        "//tensordict:indexing",
        "//tensordict:join",
        "//tensordict:shape_ops",
        "//tensordict:value_ops",
        "//tests/support:expect",
        "//tests/support:tensors",
        "//tests/support/device:test_device",
    ],
)

tandem_test(
    name = "tensordict_test",
    deps = [
        "//tensordict:container",
        "//tests/support:expect",
        "//tests/support:tensors",
        "//tests/support/device:test_device",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "shape_properties_test",
    size = "medium",
    deps = [
        ":generators",
        "//tensordict:indexing",
        "//tensordict:join",
        "//tensordict:shape_ops",
        "//tensordict:value_ops",
        "//tensordict/layout",
        "//tests/support:property",
        "//tests/support:tensors",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "round_trip_test",
    size = "medium",
    deps = [
        ":generators",
        "//tensordict:consolidate",
        "//tensordict:files",
        "//tensordict/encoding:codec",
        "//tests/support:expect",
        "//tests/support:files",
        "//tests/support:property",
        "//third_party/abseil",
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

tandem_test(
    name = "key_ops_test",
    deps = [
        "//tensordict:key_ops",
        "//tensordict:value_ops",
        "//tests/support:expect",
        "//tests/support:tensors",
    ],
)

tandem_test(
    name = "lazy_stack_test",
    deps = [
        "//tensordict:arithmetic",
        "//tensordict:indexing",
        "//tensordict:join",
        "//tensordict:key_ops",
        "//tensordict:non_tensor",
        "//tensordict:reductions",
        "//tensordict:shape_ops",
        "//tensordict:value_ops",
        "//tests/support:expect",
        "//tests/support:tensors",
    ],
)

tandem_test(
    name = "non_tensor_test",
    deps = [
        "//tensordict:arithmetic",
        "//tensordict:indexing",
        "//tensordict:non_tensor",
        "//tensordict:shape_ops",
        "//tensordict/core:non_tensor_ops",
        "//tests/support:expect",
        "//tests/support:tensors",
    ],
)

tandem_test(
    name = "loading_test",
    deps = [
        "//base:bytes",
        "//base:memory",
        "//tensordict:files",
        "//tensordict:indexing",
        "//tests/support:expect",
        "//tests/support:files",
        "//tests/support:tensors",
        "//third_party/abseil",
    ],
)

tandem_test(
    name = "saving_test",
    tags = ["threaded"],
    deps = [
        "//base/files:replacement",
        "//tensordict:files",
        "//tensordict:indexing",
        "//tensordict:shape_ops",
        "//tensordict:value_ops",
        "//tests/support:expect",
        "//tests/support:files",
        "//tests/support:tensors",
        "//tests/support/device:test_device",
        "//third_party/abseil",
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

tandem_test(
    name = "value_ops_test",
    deps = [
        ":samples",
        "//tensordict:arithmetic",
        "//tensordict:consolidate",
        "//tensordict:value_ops",
        "//tests/support:expect",
        "//tests/support:tensors",
        "//tests/support/device:test_device",
    ],
)

tandem_test(
    name = "arithmetic_test",
    deps = [
        ":samples",
        "//tensordict:arithmetic",
        "//tensordict:reductions",
        "//tensordict:value_ops",
        "//tests/support:expect",
        "//tests/support:tensors",
        "//tests/support/device:test_device",
    ],
)

tandem_test(
    name = "direct_copy_test",
    deps = [
        "//tensordict/layout:direct_copy",
        "//tests/support:tensors",
        "//third_party/libtorch",
    ],
)
