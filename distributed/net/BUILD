load("//tools/bazel:rules.bzl", "tandem_library", "tandem_units")

tandem_library(
    name = "address",
    implementation_deps = [
        "//base:text",
        "//third_party/asio",
    ],
    deps = ["//third_party/abseil"],
)

tandem_library(
    name = "buffer_pool",
    implementation_deps = [
        "//base:bytes",
    ],
)

tandem_library(
    name = "connection",
    implementation_deps = [
        ":preshared_key",
        ":same_user",
        "//base:status",
        "//base:text",
    ],
    deps = [
        ":address",
        ":frame",
        ":transport_delegate",
        "//third_party/abseil",
        "//third_party/asio",
        "//third_party/openssl",
    ],
)

tandem_library(
    name = "frame",
    implementation_deps = [
        "//base:bytes",
        "//base:checksum",
        "//base:status",
    ],
    deps = [
        ":buffer_pool",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "preshared_key",
    deps = ["//third_party/openssl"],
)

tandem_library(
    name = "same_user",
    implementation_deps = ["//third_party/abseil"],
    deps = [":address"],
)

tandem_library(
    name = "token",
    implementation_deps = [
        "//base:text",
        "//base/files:file",
        "//third_party/openssl",
    ],
    deps = ["//third_party/abseil"],
)

tandem_library(
    name = "transport",
    implementation_deps = [
        ":connection",
        "//base:status",
        "//base:text",
        "//third_party/asio",
    ],
    deps = [
        ":address",
        ":frame",
        ":transport_delegate",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "transport_delegate",
    deps = [
        ":frame",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "page_server",
    implementation_deps = [
        ":connection",
        "//base:status",
        "//third_party/abseil",
        "//third_party/asio",
    ],
    deps = [":address"],
)

tandem_library(
    name = "sockets",
    implementation_deps = [
        ":connection",
        "//base:status",
        "//third_party/asio",
    ],
    deps = [
        ":address",
        "//third_party/abseil",
    ],
)

tandem_units()
