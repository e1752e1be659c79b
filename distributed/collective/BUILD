load("//tools/bazel:rules.bzl", "tandem_library")

tandem_library(
    name = "backend",
    deps = [
        ":group_options",
        ":monitor",
        ":reduction",
        ":rendezvous",
        "//base:status",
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
    deps = [
        ":backend",
        ":group_options",
        ":reduction",
        "//base:checksum",
        "//base:status",
        "//distributed/net:token",
        "//distributed/wire:parcel",
        "//tensordict:container",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "group_options",
    deps = [
        "//base:args",
        "//base:status",
        "//base:text",
        "//distributed/net:address",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "monitor",
    deps = [
        "//base:status",
        "//distributed/net:transport",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "reduction",
)

tandem_library(
    name = "rendezvous",
    local_defines = ["USE_C10D_GLOO"],
    deps = [
        ":group_options",
        ":monitor",
        "//base:deadline",
        "//base:status",
        "//base:text",
        "//distributed/net:token",
        "//third_party/abseil",
        "//third_party/gloo",
        "//third_party/libtorch",
        "//third_party/nccl",
    ],
)
