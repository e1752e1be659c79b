load("//tools/bazel:rules.bzl", "tandem_library")

tandem_library(
    name = "address",
    deps = [
        "//base:status",
        "//base:text",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "frame",
    deps = [
        "//base:bytes",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "transport",
    deps = [
        ":address",
        ":frame",
        "//base:text",
        "//third_party/abseil",
        "//third_party/asio",
    ],
)
