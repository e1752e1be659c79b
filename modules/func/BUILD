load("//tools/bazel:rules.bzl", "tandem_library", "tandem_package", "tandem_units")

tandem_library(
    name = "cells",
    deps = ["//third_party/libtorch"],
)

tandem_library(
    name = "differentiate",
    implementation_deps = [":layer"],
    deps = [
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
    implementation_deps = [
        ":vmap",
        "//tensordict/layout",
        "//third_party/libtorch",
    ],
    deps = [
        ":differentiate",
        ":tree",
    ],
)

tandem_library(
    name = "layer",
    # functorch's headers include it.
    implementation_deps = ["//third_party/nlohmann_json"],
    deps = [
        ":randomness",
        "//third_party/libtorch",
    ],
)

tandem_library(name = "randomness")

tandem_library(
    name = "rules",
    srcs = [
        "layer_rules.cc",
        "loss_rules.cc",
    ],
    hdrs = [],
    implementation_deps = [
        ":cells",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "tree",
    implementation_deps = ["//tensordict:join"],
    deps = [
        "//tensordict:container",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "vmap",
    implementation_deps = [
        ":layer",
        "//tensordict/core:traverse",
        "//tensordict/layout",
    ],
    deps = [
        ":randomness",
        ":tree",
        "//third_party/libtorch",
    ],
)

# What users depend on. It needs no package but TensorDict's.
tandem_package(
    name = "func",
    objects = [":units"],
    deps = [
        ":grad",
        ":jacobian",
        ":vmap",
        "//tensordict",
    ],
)

tandem_units()
