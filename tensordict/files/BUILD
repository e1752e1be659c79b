load("//tools/bazel:rules.bzl", "tandem_library")

tandem_library(
    name = "file_names",
    deps = [
        "//base:text",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "folder_reader",
    deps = [
        ":file_names",
        ":metadata",
        ":tensor_io",
        "//base:file",
        "//base:text",
        "//tensordict:container",
        "//tensordict:non_tensor",
        "//tensordict/encoding:stored_form",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "folder_writer",
    deps = [
        ":file_names",
        ":metadata",
        ":tensor_io",
        "//base:file",
        "//base:text",
        "//tensordict:container",
        "//tensordict:non_tensor",
        "//tensordict/encoding:stored_form",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "metadata",
    deps = [
        "//base:text",
        "//tensordict:container",
        "//tensordict/encoding:json",
        "//tensordict/encoding:stored_form",
        "//tensordict/layout",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "single_file",
    deps = [
        ":metadata",
        ":tensor_io",
        "//base:bytes",
        "//base:file",
        "//base:text",
        "//tensordict:container",
        "//tensordict:non_tensor",
        "//tensordict/encoding:stored_form",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "tensor_io",
    deps = [
        "//base:file",
        "//base:memory",
        "//base:status",
        "//tensordict/encoding:stored_form",
        "//tensordict/layout",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "older_save",
    deps = [
        ":file_names",
        "//base:file",
        "//base:status",
        "//base:text",
        "//tensordict/encoding:json",
        "//third_party/abseil",
    ],
)
