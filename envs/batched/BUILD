load("//tools/bazel:rules.bzl", "tandem_library")

tandem_library(
    name = "worker",
    srcs = [
        "process_worker.cc",
        "thread_worker.cc",
        "worker.cc",
    ],
    deps = [
        ":worker_kind",
        "//base:args_bytes",
        "//base:at_startup",
        "//base:bytes",
        "//base:child_link",
        "//base:deadline",
        "//base:file",
        "//base:rng",
        "//base:status",
        "//envs:env",
        "//envs:registry",
        "//envs:step_layout",
        "//kernels:switch",
        "//modules/core:global_generator",
        "//specs:spec_json",
        "//tensordict/encoding:codec",
        "//tensordict/layout",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
    alwayslink = True,
)

tandem_library(
    name = "batched_env",
    deps = [
        ":joined_specs",
        ":worker",
        ":worker_kind",
        "//base:status",
        "//envs:env",
        "//envs:registry",
        "//envs:step_layout",
        "//modules/core:global_generator",
        "//tensordict:container",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "joined_specs",
    deps = [
        "//specs:composite",
        "//specs:env_specs",
        "//tensordict/layout",
    ],
)

tandem_library(
    name = "worker_kind",
)
