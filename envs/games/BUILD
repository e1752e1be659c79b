load("//tools/bazel:rules.bzl", "tandem_library", "tandem_units")

tandem_library(
    name = "connect_four",
    hdrs = [],
    implementation_deps = ["//envs:registry"],
)

tandem_library(
    name = "spread",
    hdrs = [],
    implementation_deps = [
        "//envs:registry",
        "//third_party/abseil",
    ],
)

tandem_units()
