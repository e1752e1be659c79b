load("//tools/bazel:rules.bzl", "tandem_library")

tandem_library(
    name = "same_layout",
    deps = [
        "//tensordict:container",
        "//tensordict/layout",
    ],
)

tandem_library(
    name = "restore",
    deps = [
        ":same_layout",
        "//tensordict:container",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "selection",
    deps = [
        "//tensordict/layout:direct_access",
        "//tensordict/layout:direct_copy",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "zip",
    deps = [
        "//tensordict:container",
        "//third_party/libtorch",
    ],
)

exports_files(
    [
        "edit.cc",
        "edit.h",
        "level.cc",
        "level.h",
        "non_tensor_ops.h",
        "overwrite.cc",
        "overwrite.h",
        "print.cc",
        "traverse.cc",
        "traverse.h",
    ],
    visibility = ["//tensordict:__pkg__"],
)
