load("//tools/bazel:rules.bzl", "tandem_library", "tandem_units")

tandem_library(
    name = "device_descent",
    implementation_deps = [
        "//accelerator:transfer",
        "//tensordict/layout:numbers",
        "//third_party/libtorch",
    ],
    deps = [
        "//accelerator:captured_step",
        "//objectives:adam",
        "//trainers:learners",
    ],
)

tandem_library(
    name = "explained_variance",
    deps = [
        "//tensordict:container",
        "//trainers:learners",
    ],
)

tandem_library(
    name = "parameter_groups",
    implementation_deps = [
        "//base:arg_lists",
        "//base:text",
        "//tensordict/core:holds",
        "//third_party/abseil",
    ],
    deps = [
        "//base:args",
        "//objectives:adam",
        "//trainers:algorithm",
    ],
)

tandem_library(
    name = "slices",
    implementation_deps = [
        "//accelerator:generators",
        "//base:deadline",
        "//base:status",
        "//base/process:idle_threads",
        "//distributed/collective:sums",
        "//modules/core:global_generator",
        "//third_party/abseil",
    ],
    deps = [
        "//distributed/collective:group",
        "//distributed/collective:meanwhile",
        "//third_party/libtorch",
    ],
)

tandem_units()
