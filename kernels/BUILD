load("//tools/bazel:rules.bzl", "tandem_library")

tandem_library(
    name = "activation",
    deps = ["//third_party/highway"],
)

tandem_library(
    name = "adam",
    deps = ["//third_party/highway"],
)

tandem_library(
    name = "categorical",
    deps = ["//base:rng"],
)

tandem_library(
    name = "matmul",
    deps = ["//third_party/highway"],
)

tandem_library(
    name = "mlp",
    deps = [
        ":activation",
        ":matmul",
        "//third_party/highway",
    ],
)

tandem_library(
    name = "switch",
    deps = [
        ":matmul",
        "//third_party/highway",
    ],
)
