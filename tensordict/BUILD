load("//tools/bazel:rules.bzl", "tandem_library", "tandem_package")

tandem_library(
    name = "codec",
    deps = [
        ":container",
        ":non_tensor",
        ":stored_form",
        "//base:bytes",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "indexing",
    deps = [
        ":container",
        ":layout",
        ":selection",
        ":shape_ops",
        ":views",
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
        ":direct_access",
        ":layout",
        "//third_party/libtorch",
    ],
)

# The class and the walks that it is built from need each other.
tandem_library(
    name = "container",
    srcs = [
        "edit.cc",
        "level.cc",
        "overwrite.cc",
        "print.cc",
        "tensordict.cc",
        "traverse.cc",
    ],
    hdrs = [
        "edit.h",
        "level.h",
        "overwrite.h",
        "tensordict.h",
        "traverse.h",
    ],
    deps = [
        ":direct_copy",
        ":key",
        ":layout",
        ":non_tensor",
        ":plain_tensor",
        ":regroup",
        ":selection",
        ":views",
        "//base:text",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "restore",
    deps = [
        ":container",
        ":same_layout",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "direct_copy",
    deps = [
        ":layout",
        ":plain_tensor",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "numbers",
    deps = ["//third_party/libtorch"],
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
        ":layout",
        ":non_tensor",
        ":shape_ops",
        ":views",
        ":zip",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "consolidate",
    deps = [
        ":container",
        ":layout",
        ":views",
        "//base:bytes",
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
        ":direct_copy",
        ":layout",
        ":non_tensor",
        ":plain_tensor",
        ":selection",
        ":zip",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "json",
    deps = [
        ":stored_form",
        "//base:text",
        "//third_party/abseil",
        "//third_party/libtorch",
        "//third_party/nlohmann_json",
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
        "non_tensor.h",
        "non_tensor_ops.h",
    ],
    deps = [
        ":json",
        "//base:text",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "plain_tensor",
    deps = ["//third_party/libtorch"],
)

tandem_library(
    name = "reductions",
    deps = [
        ":container",
        ":layout",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "regroup",
    deps = ["//third_party/libtorch"],
)

tandem_library(
    name = "selection",
    deps = [
        ":direct_access",
        ":direct_copy",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "stored_form",
    deps = [
        ":layout",
        "//base:text",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "value_ops",
    deps = [
        ":container",
        ":non_tensor",
        ":views",
        ":zip",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "views",
    deps = ["//third_party/libtorch"],
)

tandem_library(
    name = "zip",
    deps = [
        ":container",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "direct_access",
    deps = [
        ":plain_tensor",
        "//third_party/libtorch",
    ],
)
