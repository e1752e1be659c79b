load("//tools/bazel:rules.bzl", "tandem_library", "tandem_package", "tandem_units")

tandem_library(
    name = "arg_lists",
    implementation_deps = ["//third_party/abseil"],
    deps = [":args"],
)

tandem_library(
    name = "args",
    implementation_deps = [
        ":text",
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
    name = "at_startup",
)

tandem_library(name = "bytes")

tandem_library(
    name = "checksum",
    implementation_deps = ["//third_party/abseil"],
)

tandem_library(name = "deadline")

tandem_library(
    name = "init",
    implementation_deps = ["//base/process:worker_process"],
)

tandem_library(
    name = "memory",
    implementation_deps = [
        ":control_group",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "registry",
    deps = [
        ":args",
        ":at_startup",
        ":interpreter",
        ":text",
        "//third_party/abseil",
    ],
)

tandem_library(name = "rng")

tandem_library(
    name = "status",
    implementation_deps = [":args"],
    deps = [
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
    implementation_deps = ["//third_party/abseil"],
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
    name = "proto_writer",
    deps = [":bytes"],
)

tandem_library(
    name = "sample_mean",
)

tandem_library(
    name = "control_group",
    implementation_deps = ["//third_party/abseil"],
)

tandem_library(
    name = "ticker",
)

tandem_library(
    name = "interpreter",
)

tandem_library(
    name = "paths",
    implementation_deps = ["//third_party/abseil"],
    deps = [":args"],
)

tandem_units()
