load("//tools/bazel:rules.bzl", "tandem_library", "tandem_units")

tandem_library(
    name = "backend",
    implementation_deps = [
        ":rendezvous",
        ":shared_board",
        "//base:status",
        "//tensordict/layout:plain_tensor",
    ],
    deps = [
        ":group_options",
        ":meanwhile",
        ":monitor",
        ":reduction",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "group",
    hdrs = [
        "group.h",
        "texts.h",
    ],
    implementation_deps = [
        ":backend",
        "//base:checksum",
        "//distributed/net:token",
        "//distributed/wire:parcel",
        "//tensordict/core:traverse",
    ],
    deps = [
        ":group_options",
        ":reduction",
        "//base:status",
        "//tensordict:container",
        "//tensordict/layout:numbers",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "group_options",
    implementation_deps = [
        "//base:args",
        "//base:status",
        "//base:text",
        "//distributed/net:address",
        "//distributed/net:sockets",
    ],
    deps = [
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "monitor",
    implementation_deps = ["//base:status"],
    deps = [
        "//distributed/net:transport",
        "//third_party/abseil",
    ],
)

tandem_library(name = "reduction")

tandem_library(
    name = "rendezvous",
    implementation_deps = [
        "//base:deadline",
        "//base:status",
        "//base:text",
        "//distributed/net:sockets",
        "//distributed/net:token",
        "//third_party/abseil",
        "//third_party/gloo",
    ],
    deps = [
        ":group_options",
        ":monitor",
        ":nccl",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "nccl",
    implementation_deps = [
        "//accelerator:transfer",
        "//base:status",
        "//third_party/abseil",
        "//third_party/nccl",
    ],
    deps = [
        ":group_options",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "shared_board",
    implementation_deps = ["//third_party/abseil"],
    deps = [":meanwhile"],
)

tandem_library(
    name = "sums",
    implementation_deps = [
        ":backend",
        "//base:status",
    ],
    deps = [
        ":group",
        ":meanwhile",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "meanwhile",
    deps = ["//third_party/libtorch"],
)

tandem_units()
