load(":layers.bzl", "layer_groups")
load(":precompiled.bzl", "precompiled_header")
load(":rules.bzl", "COPTS", "TEST_COPTS")

layer_groups(name = "layers")

# Set in .bazelrc, so a build that depends on Tandem goes without.
config_setting(
    name = "precompile",
    define_values = {"tandem_precompile": "true"},
    visibility = ["//:__subpackages__"],
)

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
    name = "precompiled",
    copts = COPTS,
    headers = COMMON_HEADERS,
    visibility = ["//:__subpackages__"],
    deps = [
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)

precompiled_header(
    name = "precompiled_for_tests",
    testonly = True,
    copts = TEST_COPTS,
    headers = COMMON_HEADERS + ["gmock/gmock.h"],
    visibility = ["//:__subpackages__"],
    deps = [
        "//third_party/abseil",
        "//third_party/googletest",
        "//third_party/libtorch",
    ],
)
