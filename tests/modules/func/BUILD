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
    name = "func_test",
    size = "medium",
    srcs = [
        "grad_test.cc",
        "jacobian_test.cc",
        "rules_test.cc",
        "vmap_test.cc",
    ],
    tags = ["threaded"],
    deps = [
        ":differences",
        "//modules/func:grad",
        "//modules/func:jacobian",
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
