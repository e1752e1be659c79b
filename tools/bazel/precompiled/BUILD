load("//tools/bazel:rules.bzl", "COPTS", "TEST_COPTS")
load(":rule.bzl", "precompiled_header")

package(default_visibility = ["//:__subpackages__"])

COMMON_HEADERS = [
    "ATen/core/Tensor.h",
    "absl/status/statusor.h",
    "absl/strings/str_cat.h",
    "algorithm",
    "filesystem",
    "ranges",
    "span",
]

precompiled_header(
    name = "libraries",
    copts = COPTS,
    headers = COMMON_HEADERS,
    deps = [
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)

precompiled_header(
    name = "tests",
    testonly = True,
    copts = TEST_COPTS,
    headers = COMMON_HEADERS + ["gmock/gmock.h"],
    deps = [
        "//third_party/abseil",
        "//third_party/googletest",
        "//third_party/libtorch",
    ],
)
