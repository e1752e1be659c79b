load("//tools/bazel:rules.bzl", "tandem_library", "tandem_units")

tandem_library(
    name = "file_names",
    implementation_deps = [
        "//base:text",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "folder_reader",
    implementation_deps = [
        ":file_names",
        ":metadata",
        "//base:text",
        "//tensordict/core:non_tensor_ops",
        "//tensordict/encoding:stored_form",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
    deps = [
        ":tensor_io",
        "//base/files:file",
        "//tensordict:container",
    ],
)

tandem_library(
    name = "folder_writer",
    implementation_deps = [
        ":file_names",
        ":metadata",
        ":tensor_io",
        "//base:text",
        "//tensordict/core:level",
        "//tensordict/core:non_tensor_ops",
        "//tensordict/encoding:stored_form",
        "//third_party/abseil",
    ],
    deps = [
        "//base/files:file",
        "//tensordict:container",
    ],
)

tandem_library(
    name = "metadata",
    implementation_deps = [
        "//base:text",
        "//tensordict/core:level",
        "//tensordict/encoding:stored_form",
        "//tensordict/layout",
    ],
    deps = [
        "//tensordict:container",
        "//tensordict/encoding:json",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "older_save",
    implementation_deps = [
        ":file_names",
        "//base:status",
        "//base:text",
        "//base/files:file",
        "//tensordict/encoding:json",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "single_file",
    implementation_deps = [
        ":metadata",
        "//base:bytes",
        "//base:text",
        "//tensordict/core:level",
        "//tensordict/core:non_tensor_ops",
        "//tensordict/core:traverse",
        "//tensordict/encoding:stored_form",
        "//third_party/abseil",
    ],
    deps = [
        ":tensor_io",
        "//base/files:file",
        "//tensordict:container",
    ],
)

tandem_library(
    name = "tensor_io",
    implementation_deps = [
        "//base:memory",
        "//tensordict/encoding:stored_form",
        "//tensordict/layout",
        "//tensordict/layout:plain_tensor",
    ],
    deps = [
        "//base:status",
        "//base/files:file",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)

tandem_units()
