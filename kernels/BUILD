load("//tools/bazel:rules.bzl", "tandem_library")

# Highway includes it once for each instruction set.
tandem_library(
    name = "vector_math",
    deps = [
        "//third_party/highway",
    ],
)

tandem_library(
    name = "activation",
    deps = [
        ":vector_math",
        "//third_party/highway",
    ],
)

tandem_library(
    name = "adam",
    deps = ["//third_party/highway"],
)

tandem_library(
    name = "matmul",
    deps = [
        "//third_party/highway",
    ],
)

tandem_library(
    name = "mlp",
    deps = [
        ":activation",
        ":arrays",
        ":dense",
        ":layer_norm",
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

tandem_library(
    name = "arrays",
    deps = [
        ":vector_math",
        "//third_party/highway",
    ],
)

tandem_library(
    name = "dense",
    deps = [
        ":arrays",
        ":matmul",
        "//third_party/highway",
    ],
)

tandem_library(
    name = "normal",
)

tandem_library(
    name = "softmax",
    deps = [
        "//third_party/highway",
    ],
)

tandem_library(
    name = "recurrent",
    deps = [
        ":arrays",
        ":cells",
        ":dense",
    ],
)

tandem_library(
    name = "cells",
    deps = [
        ":vector_math",
        "//third_party/highway",
    ],
)

tandem_library(
    name = "layer_norm",
    deps = [
        ":vector_math",
        "//third_party/highway",
    ],
)

tandem_library(
    name = "convolution",
    deps = [
        ":activation",
        ":arrays",
        ":dense",
        ":matmul",
    ],
)
