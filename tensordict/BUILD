load("//tools/bazel:rules.bzl", "tandem_library", "tandem_package")

tandem_library(
    name = "indexing",
    deps = [
        ":container",
        ":shape_ops",
        "//tensordict/core:selection",
        "//tensordict/layout",
        "//tensordict/layout:views",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "key",
    deps = [
        "//base:text",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "shape_ops",
    deps = [
        ":container",
        "//tensordict/layout",
        "//tensordict/layout:direct_access",
        "//third_party/libtorch",
    ],
)

# The class and the walks that it is built from need each other.
tandem_library(
    name = "container",
    srcs = [
        "//tensordict/core:edit.cc",
        "//tensordict/core:level.cc",
        "//tensordict/core:overwrite.cc",
        "//tensordict/core:print.cc",
        "//tensordict/core:traverse.cc",
        "tensordict.cc",
    ],
    hdrs = [
        "//tensordict/core:edit.h",
        "//tensordict/core:level.h",
        "//tensordict/core:overwrite.h",
        "//tensordict/core:traverse.h",
        "tensordict.h",
    ],
    deps = [
        ":key",
        ":non_tensor",
        "//base:text",
        "//tensordict/core:selection",
        "//tensordict/layout",
        "//tensordict/layout:direct_copy",
        "//tensordict/layout:plain_tensor",
        "//tensordict/layout:regroup",
        "//tensordict/layout:views",
        "//third_party/abseil",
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

tandem_library(
    name = "arithmetic",
    deps = [
        ":container",
        ":non_tensor",
        ":shape_ops",
        "//tensordict/core:zip",
        "//tensordict/layout",
        "//tensordict/layout:views",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "consolidate",
    deps = [
        ":container",
        "//base:bytes",
        "//tensordict/layout",
        "//tensordict/layout:views",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "files",
    deps = [
        ":container",
        "//base:file",
        "//base:replacement",
        "//base:status",
        "//base:text",
        "//tensordict/files:folder_reader",
        "//tensordict/files:folder_writer",
        "//tensordict/files:older_save",
        "//tensordict/files:single_file",
        "//tensordict/files:tensor_io",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "join",
    deps = [
        ":container",
        ":non_tensor",
        "//tensordict/core:selection",
        "//tensordict/core:zip",
        "//tensordict/layout",
        "//tensordict/layout:direct_copy",
        "//tensordict/layout:plain_tensor",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "key_ops",
    deps = [
        ":container",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "non_tensor",
    hdrs = [
        "//tensordict/core:non_tensor_ops.h",
        "non_tensor.h",
    ],
    deps = [
        "//base:text",
        "//tensordict/encoding:json",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "reductions",
    deps = [
        ":container",
        "//tensordict/layout",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "value_ops",
    deps = [
        ":container",
        ":non_tensor",
        "//tensordict/core:zip",
        "//tensordict/layout:views",
        "//third_party/libtorch",
    ],
)
