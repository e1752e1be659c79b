load("//tools/bazel:rules.bzl", "tandem_library", "tandem_package", "tandem_units")

tandem_library(
    name = "arithmetic",
    implementation_deps = [
        ":shape_ops",
        "//tensordict/core:non_tensor_ops",
        "//tensordict/core:traverse",
        "//tensordict/core:zip",
        "//tensordict/layout",
        "//tensordict/layout:views",
    ],
    deps = [
        ":container",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "consolidate",
    implementation_deps = [
        "//base:bytes",
        "//tensordict/core:traverse",
        "//tensordict/layout",
        "//tensordict/layout:views",
        "//third_party/libtorch",
    ],
    deps = [":container"],
)

tandem_library(
    name = "container",
    srcs = ["tensordict.cc"],
    hdrs = ["tensordict.h"],
    implementation_deps = [
        "//base:text",
        "//tensordict/core:edit",
        "//tensordict/core:level",
        "//tensordict/core:non_tensor_ops",
        "//tensordict/core:overwrite",
        "//tensordict/core:traverse",
        "//tensordict/layout",
        "//tensordict/layout:plain_tensor",
        "//third_party/abseil",
    ],
    deps = [
        ":key",
        ":non_tensor",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "files",
    implementation_deps = [
        "//base:status",
        "//base:text",
        "//base/files:file",
        "//base/files:replacement",
        "//tensordict/core:level",
        "//tensordict/files:folder_reader",
        "//tensordict/files:folder_writer",
        "//tensordict/files:older_save",
        "//tensordict/files:single_file",
        "//tensordict/files:tensor_io",
    ],
    deps = [
        ":container",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "indexing",
    implementation_deps = [
        ":shape_ops",
        "//tensordict/core:overwrite",
        "//tensordict/core:selection",
        "//tensordict/core:traverse",
        "//tensordict/layout",
        "//tensordict/layout:views",
    ],
    deps = [
        ":container",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "join",
    implementation_deps = [
        "//tensordict/core:non_tensor_ops",
        "//tensordict/core:overwrite",
        "//tensordict/core:selection",
        "//tensordict/core:traverse",
        "//tensordict/core:zip",
        "//tensordict/layout",
        "//tensordict/layout:direct_copy",
        "//tensordict/layout:plain_tensor",
        "//third_party/libtorch",
    ],
    deps = [":container"],
)

tandem_library(
    name = "key",
    implementation_deps = [
        "//base:text",
        "//third_party/abseil",
    ],
    deps = ["//third_party/libtorch"],
)

tandem_library(
    name = "key_ops",
    implementation_deps = [
        "//tensordict/core:edit",
        "//tensordict/core:level",
        "//third_party/abseil",
    ],
    deps = [":container"],
)

tandem_library(
    name = "non_tensor",
    implementation_deps = [
        "//base:text",
        "//tensordict/core:non_tensor_ops",
        "//tensordict/encoding:json",
    ],
    deps = ["//third_party/libtorch"],
)

tandem_library(
    name = "reductions",
    implementation_deps = [
        "//tensordict/core:level",
        "//tensordict/core:traverse",
        "//tensordict/layout",
    ],
    deps = [
        ":container",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "shape_ops",
    implementation_deps = [
        "//tensordict/core:traverse",
        "//tensordict/layout",
        "//tensordict/layout:direct_access",
        "//third_party/libtorch",
    ],
    deps = [":container"],
)

tandem_library(
    name = "value_ops",
    implementation_deps = [
        "//tensordict/core:non_tensor_ops",
        "//tensordict/core:traverse",
        "//tensordict/core:zip",
        "//tensordict/layout:views",
    ],
    deps = [
        ":container",
        "//third_party/libtorch",
    ],
)

# What users depend on.
tandem_package(
    name = "tensordict",
    deps = [
        ":arithmetic",
        ":consolidate",
        ":container",
        ":files",
        ":indexing",
        ":join",
        ":key",
        ":key_ops",
        ":non_tensor",
        ":reductions",
        ":shape_ops",
        ":value_ops",
    ],
)

tandem_units()
