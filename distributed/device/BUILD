load("//tools/bazel:rules.bzl", "tandem_library", "tandem_units")

tandem_library(
    name = "devices",
    implementation_deps = [
        "//base:args",
        "//base:text",
        "//third_party/abseil",
    ],
    deps = [
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "switches",
    implementation_deps = [
        "//accelerator:captured_step",
        "//kernels:switch",
    ],
    deps = ["//accelerator:precision"],
)

tandem_units()
