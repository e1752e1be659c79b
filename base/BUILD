load("//tools/bazel:rules.bzl", "tandem_library", "tandem_package")

tandem_library(
    name = "args",
    deps = [
        ":text",
        "//third_party/abseil",
    ],
)

tandem_library(name = "at_startup")

tandem_library(name = "bytes")

tandem_library(name = "deadline")

tandem_library(name = "heap")

tandem_library(
    name = "init",
    deps = [":worker_process"],
)

tandem_library(
    name = "registry",
    deps = [
        ":args",
        ":text",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "rng",
)

tandem_library(
    name = "status",
    deps = [
        ":args",
        ":at_startup",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "streams",
    deps = [":rng"],
)

tandem_library(
    name = "text",
    deps = ["//third_party/abseil"],
)

tandem_library(
    name = "worker_process",
    deps = [
        ":deadline",
        ":registry",
        ":status",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "channel",
    deps = [
        ":bytes",
        ":deadline",
        ":file",
    ],
)

tandem_library(
    name = "child_link",
    deps = [
        ":args",
        ":channel",
        ":status",
        ":worker_process",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "args_bytes",
    deps = [
        ":args",
        ":bytes",
    ],
)

tandem_library(
    name = "checksum",
    deps = ["//third_party/abseil"],
)

tandem_library(
    name = "handover",
    deps = [":file"],
)

# What users depend on.
tandem_package(
    name = "base",
    deps = [
        ":args",
        ":init",
        ":rng",
    ],
)

tandem_library(
    name = "file",
    deps = [
        ":status",
        ":text",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "memory",
    deps = ["//third_party/abseil"],
)

tandem_library(
    name = "replacement",
    deps = [
        ":file",
        ":status",
        ":text",
        "//third_party/abseil",
    ],
)
