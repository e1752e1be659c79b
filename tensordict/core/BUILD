load("//tools/bazel:rules.bzl", "tandem_library", "tandem_units")

tandem_library(
    name = "edit",
    implementation_deps = [":traverse"],
    deps = [
        ":level",
        "//tensordict:container",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "level",
    implementation_deps = [
        ":non_tensor_ops",
        "//base:text",
        "//tensordict/layout",
    ],
    deps = [
        "//tensordict:container",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "non_tensor_ops",
    deps = [
        "//tensordict:non_tensor",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "overwrite",
    implementation_deps = [
        ":non_tensor_ops",
        ":selection",
        ":traverse",
        "//tensordict/layout",
        "//tensordict/layout:direct_copy",
        "//tensordict/layout:views",
    ],
    deps = [
        ":level",
        "//tensordict:container",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "print",
    hdrs = [],
    implementation_deps = [
        "//base:text",
        "//tensordict:container",
        "//tensordict/layout",
        "//third_party/abseil",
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
    name = "same_layout",
    implementation_deps = [
        ":level",
        "//tensordict/layout",
    ],
    deps = ["//tensordict:container"],
)

tandem_library(
    name = "selection",
    implementation_deps = [
        "//tensordict/layout:direct_access",
        "//tensordict/layout:direct_copy",
    ],
    deps = ["//third_party/libtorch"],
)

tandem_library(
    name = "traverse",
    implementation_deps = [
        ":non_tensor_ops",
        ":selection",
        "//tensordict/layout",
        "//tensordict/layout:regroup",
        "//tensordict/layout:views",
    ],
    deps = [
        ":level",
        "//tensordict:container",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "zip",
    implementation_deps = [":traverse"],
    deps = [
        ":level",
        "//tensordict:container",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "holds",
    deps = ["//tensordict:container"],
)

tandem_units()
