load("//tools/bazel:rules.bzl", "tandem_library", "tandem_package")

tandem_library(
    name = "codec",
    deps = [
        ":container",
        ":layout",
        "//base:bytes",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "indexing",
    deps = [
        ":container",
        ":layout",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "key",
    deps = [
        "//base:text",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "layout",
    deps = ["//third_party/libtorch"],
)

tandem_library(
    name = "same_layout",
    deps = [
        ":container",
        ":layout",
    ],
)

tandem_library(
    name = "shape_ops",
    deps = [
        ":container",
        ":layout",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "container",
    srcs = ["tensordict.cc"],
    hdrs = ["tensordict.h"],
    deps = [
        ":key",
        ":layout",
        "//base:text",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)

# What users depend on.
tandem_package(
    name = "tensordict",
    deps = [
        ":container",
        ":indexing",
        ":key",
        ":shape_ops",
    ],
)
