load("//tools/bazel:rules.bzl", "tandem_library", "tandem_test")

package(default_testonly = True)

tandem_library(
    name = "test_device",
    srcs = [
        "test_device.cc",
        "test_device_operators.cc",
        "test_device_work.cc",
    ],
    hdrs = [
        "test_device.h",
        "test_device_work.h",
    ],
    deps = [
        ":pending_copies",
        "//accelerator",
        "//modules/func:cells",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
    alwayslink = True,
)

tandem_library(
    name = "pending_copies",
    deps = [
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "device_mocks",
    hdrs = [],
    torch_nn = True,
    deps = [
        ":test_device",
        "//envs:registry",
        "//modules:mlp",
        "//modules:model",
        "//modules:policies",
        "//modules:sequential",
        "//modules:wrap",
        "//third_party/libtorch",
    ],
    alwayslink = True,
)

tandem_test(
    name = "test_device_test",
    deps = [
        ":test_device",
        "//accelerator",
        "//tests/support:expect",
        "//tests/support:tensors",
        "//third_party/libtorch",
    ],
)

alias(
    name = "counting_device",
    actual = ":test_device",
    visibility = ["//benchmarks:__pkg__"],
)
