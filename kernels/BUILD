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
    deps = [
        ":softmax",
        "//base:rng",
    ],
)

tandem_library(
    name = "matmul",
    deps = ["//third_party/highway"],
)

tandem_library(
    name = "mlp",
    deps = [
        ":activation",
        ":arrays",
        ":dense",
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

tandem_library(
    name = "action_values",
)

tandem_library(
    name = "arrays",
    deps = ["//third_party/highway"],
)

tandem_library(
    name = "dense",
)

tandem_library(
    name = "normal",
)

tandem_library(
    name = "softmax",
    deps = ["//third_party/highway"],
)
