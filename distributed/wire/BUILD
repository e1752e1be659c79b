load("//tools/bazel:rules.bzl", "tandem_library")

tandem_library(
    name = "messages",
    deps = [
        ":parcel",
        "//base:args_bytes",
        "//base:status",
        "//distributed:job",
        "//distributed/net:frame",
        "//tensordict:container",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "identity",
    deps = [
        "//base:checksum",
        "//base:file",
        "//kernels:switch",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "parcel",
    deps = [
        "//base:bytes",
        "//distributed/net:frame",
        "//tensordict:container",
        "//tensordict/encoding:codec",
        "//tensordict/encoding:stored_form",
        "//tensordict/layout:views",
        "//third_party/libtorch",
    ],
)
