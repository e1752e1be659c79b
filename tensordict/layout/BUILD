load("//tools/bazel:rules.bzl", "tandem_library", "tandem_units")

tandem_library(
    name = "direct_access",
    implementation_deps = [":plain_tensor"],
    deps = ["//third_party/libtorch"],
)

tandem_library(
    name = "direct_copy",
    implementation_deps = [
        ":layout",
        ":plain_tensor",
    ],
    deps = ["//third_party/libtorch"],
)

tandem_library(
    name = "layout",
    deps = ["//third_party/libtorch"],
)

tandem_library(
    name = "numbers",
    deps = [
        ":plain_tensor",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "plain_tensor",
    deps = ["//third_party/libtorch"],
)

tandem_library(
    name = "regroup",
    deps = ["//third_party/libtorch"],
)

tandem_library(
    name = "views",
    deps = ["//third_party/libtorch"],
)

tandem_units()
