load("//tools/bazel:rules.bzl", "tandem_library", "tandem_test")

tandem_library(
    name = "differences",
    testonly = True,
    deps = [
        "//modules/func:layer",
        "//tests/support:tensors",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "grad_test",
    tags = ["threaded"],
    deps = [
        ":differences",
        "//modules/func:grad",
        "//modules/func:jacobian",
        "//modules/func:layer",
        "//modules/func:vmap",
        "//tests/support:expect",
        "//tests/support:tensors",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "jacobian_test",
    deps = [
        ":differences",
        "//modules/func:grad",
        "//modules/func:jacobian",
        "//modules/func:layer",
        "//tests/support:expect",
        "//tests/support:tensors",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "rules_test",
    deps = [
        "//modules/func:grad",
        "//modules/func:vmap",
        "//tests/support:tensors",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "vmap_test",
    deps = [
        "//modules/func:layer",
        "//modules/func:vmap",
        "//tensordict:join",
        "//tensordict:shape_ops",
        "//tests/support:expect",
        "//tests/support:property",
        "//tests/support:tensors",
        "//tests/support/device:test_device",
        "//third_party/libtorch",
    ],
)
