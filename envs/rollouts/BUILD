load("//tools/bazel:rules.bzl", "tandem_library", "tandem_units")

tandem_library(
    name = "collection",
    implementation_deps = [
        ":info_tracker",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
    deps = [
        "//envs:collector",
        "//envs/device:device_steps",
        "//modules/core:global_generator",
    ],
)

tandem_library(
    name = "episode_tracker",
    implementation_deps = [
        "//third_party/libtorch",
    ],
    deps = [
        "//tensordict:container",
    ],
)

tandem_library(
    name = "info_tracker",
    implementation_deps = [
        "//envs/core:warnings",
        "//third_party/abseil",
    ],
    deps = [
        ":info_means",
        "//envs/core:info_log",
        "//tensordict:container",
    ],
)

tandem_library(
    name = "info_means",
    implementation_deps = ["//base:bytes"],
)

tandem_library(
    name = "evaluate",
    implementation_deps = [
        ":episode_tracker",
        ":info_tracker",
        "//envs:collector",
        "//envs/core:value_check",
        "//modules/core:module_tensors",
    ],
    deps = [
        ":info_means",
        "//base:args",
        "//base:rng",
        "//base:sample_mean",
        "//envs:env",
        "//modules:module",
    ],
)

tandem_units()
