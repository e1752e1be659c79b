load("//tools/bazel:rules.bzl", "tandem_library", "tandem_units")

tandem_library(
    name = "host_simulator",
    implementation_deps = [
        ":captured_policy",
        "//accelerator:staging",
        "//accelerator:transfer",
        "//envs/core:step_layout",
        "//modules/core:step_view",
        "//specs:step_keys",
        "//tensordict/layout:direct_copy",
        "//third_party/libtorch",
    ],
    deps = [
        ":device_steps",
        "//modules:module",
    ],
)

tandem_library(
    name = "device_steps",
    deps = [
        "//base:rng",
    ],
)

tandem_library(
    name = "captured_policy",
    implementation_deps = [
        "//accelerator:generators",
        "//modules:weights",
    ],
    deps = [
        "//accelerator:captured_step",
        "//modules:module",
    ],
)

tandem_library(
    name = "device_simulator",
    implementation_deps = [
        ":captured_policy",
        "//envs/core:info_log",
        "//envs/core:step_layout",
        "//envs/core:warnings",
        "//modules/core:step_view",
        "//tensordict/layout",
        "//third_party/libtorch",
    ],
    deps = [
        ":device_steps",
        "//envs:env",
    ],
)

tandem_units()
