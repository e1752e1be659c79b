load("//tools/bazel:rules.bzl", "COPTS", "TEST_COPTS")
load(":rule.bzl", "precompiled_header")

package(default_visibility = ["//:__subpackages__"])

COMMON_HEADERS = [
    # Every header in ATen/ops includes these.
    "ATen/Context.h",
    "ATen/DeviceGuard.h",
    "ATen/TensorUtils.h",
    "ATen/TracerMode.h",
    "ATen/core/Tensor.h",
    "absl/status/statusor.h",
    "absl/strings/str_cat.h",
    "algorithm",
    "filesystem",
    "ranges",
    "span",
]

VARIANTS = {
    "": COMMON_HEADERS,
    "_nn": COMMON_HEADERS + [
        "torch/nn/module.h",
        "torch/nn/pimpl.h",
    ],
}

[
    precompiled_header(
        name = "libraries" + suffix,
        copts = COPTS,
        headers = headers,
        deps = [
            "//third_party/abseil",
            "//third_party/libtorch",
        ],
    )
    for suffix, headers in VARIANTS.items()
]

[
    precompiled_header(
        name = "tests" + suffix,
        testonly = True,
        copts = TEST_COPTS,
        headers = headers + ["gmock/gmock.h"],
        deps = [
            "//third_party/abseil",
            "//third_party/googletest",
            "//third_party/libtorch",
        ],
    )
    for suffix, headers in VARIANTS.items()
]
