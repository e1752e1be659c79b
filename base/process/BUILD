load("//tools/bazel:rules.bzl", "tandem_library", "tandem_units")

tandem_library(
    name = "channel",
    implementation_deps = [
        "//base:bytes",
        "//base/files:file",
    ],
    deps = ["//base:deadline"],
)

tandem_library(
    name = "child_link",
    implementation_deps = [
        "//base:args",
        "//base:status",
        "//third_party/abseil",
    ],
    deps = [
        ":channel",
        ":patience",
        ":worker_process",
    ],
)

tandem_library(
    name = "handover",
    implementation_deps = ["//base/files:file"],
)

tandem_library(
    name = "worker_process",
    implementation_deps = [
        ":openmp",
        "//base:interpreter",
        "//base:registry",
        "//base:status",
    ],
    deps = [
        "//base:deadline",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "openmp",
    implementation_deps = [
        "//base:status",
        "//third_party/abseil",
    ],
    linkopts = [
        "-ldl",
        "-lrt",
    ],
)

tandem_library(
    name = "patience",
    deps = ["//base:deadline"],
)

tandem_library(
    name = "heap",
)

tandem_library(
    name = "idle_threads",
    linkopts = ["-ldl"],
)

tandem_library(
    name = "stop_signal",
    deps = ["//base:ticker"],
)

tandem_library(
    name = "watchdog",
    deps = [
        ":patience",
        "//base:ticker",
    ],
)

tandem_units()
