load("//tools/bazel:rules.bzl", "tandem_library", "tandem_package")

tandem_library(
    name = "layer",
    deps = [
        ":randomness",
        ":rules",
        "//third_party/libtorch",
        "//third_party/nlohmann_json",
    ],
)

tandem_library(
    name = "rules",
    srcs = [
        "layer_rules.cc",
        "loss_rules.cc",
    ],
    hdrs = [],
    deps = [
        ":cells",
        "//third_party/libtorch",
    ],
    alwayslink = True,
)

tandem_library(
    name = "cells",
    deps = ["//third_party/libtorch"],
)

tandem_library(
    name = "differentiate",
    deps = [
        ":layer",
        ":tree",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "grad",
    deps = [
        ":differentiate",
        ":tree",
    ],
)

tandem_library(
    name = "jacobian",
    deps = [
        ":differentiate",
        ":tree",
        ":vmap",
        "//tensordict/layout",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "randomness",
)

tandem_library(
    name = "tree",
    deps = [
        "//tensordict:container",
        "//tensordict:join",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "vmap",
    deps = [
        ":layer",
        ":randomness",
        ":tree",
        "//tensordict:container",
        "//tensordict/layout",
        "//third_party/libtorch",
    ],
)

# What users depend on. It needs no package but TensorDict's.
tandem_package(
    name = "func",
    deps = [
        ":grad",
        ":jacobian",
        ":vmap",
        "//tensordict",
    ],
)
