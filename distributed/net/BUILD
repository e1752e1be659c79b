load("//tools/bazel:rules.bzl", "tandem_library")

tandem_library(
    name = "address",
    deps = [
        "//base:text",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "frame",
    deps = [
        ":buffer_pool",
        "//base:bytes",
        "//base:checksum",
        "//base:status",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "transport",
    deps = [
        ":address",
        ":connection",
        ":frame",
        ":transport_delegate",
        "//base:status",
        "//base:text",
        "//third_party/abseil",
        "//third_party/asio",
    ],
)

tandem_library(
    name = "buffer_pool",
    deps = ["//base:bytes"],
)

tandem_library(
    name = "connection",
    deps = [
        ":address",
        ":frame",
        ":preshared_key",
        ":same_user",
        ":transport_delegate",
        "//base:status",
        "//third_party/abseil",
        "//third_party/asio",
        "//third_party/openssl",
    ],
)

tandem_library(
    name = "preshared_key",
    deps = ["//third_party/openssl"],
)

tandem_library(
    name = "same_user",
    deps = [
        ":address",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "token",
    deps = [
        "//base:file",
        "//base:text",
        "//third_party/abseil",
        "//third_party/openssl",
    ],
)

tandem_library(
    name = "transport_delegate",
    deps = [
        ":frame",
        "//third_party/abseil",
    ],
)
