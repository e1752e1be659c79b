load("//tools/bazel:rules.bzl", "tandem_library", "tandem_units")

tandem_library(
    name = "batched_env",
    implementation_deps = [
        ":joined_specs",
        ":worker",
        "//base:status",
        "//envs/core:python_options",
        "//envs/core:step_layout",
        "//modules/core:global_generator",
        "//tensordict/core:level",
        "//tensordict/layout",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
    deps = [
        ":worker_kind",
        "//envs:env",
        "//envs:registry",
    ],
)

tandem_library(
    name = "joined_specs",
    implementation_deps = [
        "//specs:composite",
        "//tensordict/layout",
    ],
    deps = ["//specs:env_specs"],
)

tandem_library(
    name = "worker",
    srcs = [
        "process_worker.cc",
        "thread_worker.cc",
        "worker.cc",
    ],
    implementation_deps = [
        "//base:args_bytes",
        "//base:at_startup",
        "//base:bytes",
        "//base:deadline",
        "//base:status",
        "//base/files:file",
        "//base/process:child_link",
        "//base/process:patience",
        "//envs/core:env_specs_json",
        "//envs/core:out_of_process_env",
        "//envs/core:step_layout",
        "//kernels:switch",
        "//modules/core:global_generator",
        "//tensordict/encoding:codec",
        "//tensordict/layout",
        "//third_party/abseil",
        "//third_party/libtorch",
        "//third_party/nlohmann_json",
    ],
    deps = [
        ":worker_kind",
        "//base:rng",
        "//envs:env",
        "//envs:registry",
        "//envs/core:info_log",
    ],
)

tandem_library(name = "worker_kind")

tandem_units()
