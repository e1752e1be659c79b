load("//tools/bazel:rules.bzl", "tandem_library", "tandem_units")

tandem_library(
    name = "file",
    implementation_deps = [
        "//base:status",
        "//base:text",
    ],
    deps = ["//third_party/abseil"],
)

tandem_library(
    name = "replacement",
    implementation_deps = [
        "//base:status",
        "//base:text",
        "//third_party/abseil",
    ],
    deps = [":file"],
)

tandem_units()
