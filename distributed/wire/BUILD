load("//tools/bazel:rules.bzl", "tandem_library", "tandem_units")

tandem_library(
    name = "identity",
    implementation_deps = [
        "//accelerator",
        "//accelerator:precision",
        "//base:checksum",
        "//base:interpreter",
        "//base/files:file",
        "//kernels:switch",
        "//third_party/abseil",
    ],
    deps = [
        "//distributed:job",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "messages",
    implementation_deps = [
        ":parcel",
        "//base:args_bytes",
        "//base:status",
    ],
    deps = [
        ":unroll_notes",
        "//distributed:job",
        "//distributed/device:switches",
        "//distributed/net:frame",
        "//envs/rollouts:evaluate",
        "//tensordict:container",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "parcel",
    implementation_deps = [
        "//tensordict/encoding:codec",
        "//tensordict/encoding:stored_form",
        "//tensordict/layout:plain_tensor",
        "//tensordict/layout:views",
        "//third_party/libtorch",
    ],
    deps = [
        "//base:bytes",
        "//distributed/net:frame",
        "//tensordict:container",
    ],
)

tandem_library(
    name = "unroll_notes",
    deps = [
        "//envs/rollouts:info_means",
    ],
)

tandem_library(
    name = "packing",
    implementation_deps = [
        "//distributed/net:frame",
        "//tensordict/core:same_layout",
        "//tensordict/encoding:codec",
        "//tensordict/encoding:stored_form",
        "//tensordict/layout:plain_tensor",
        "//third_party/libtorch",
        "//third_party/zstd",
    ],
    deps = ["//tensordict/encoding:folding"],
)

tandem_library(
    name = "env_changes",
    implementation_deps = [
        "//base:args_bytes",
        "//tensordict/layout:numbers",
    ],
    deps = [
        "//base:args",
        "//tensordict:container",
    ],
)

tandem_library(
    name = "opponent_pool",
    implementation_deps = ["//tensordict:key_ops"],
    deps = [
        "//distributed/net:frame",
        "//tensordict:container",
    ],
)

tandem_units()
