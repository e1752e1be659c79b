load("//tools/bazel:rules.bzl", "tandem_library")

tandem_library(
    name = "devices",
    deps = [
        "//base:args",
        "//base:rng",
        "//base:text",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)
