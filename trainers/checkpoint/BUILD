load("//tools/bazel:rules.bzl", "tandem_library", "tandem_units")

tandem_library(
    name = "checkpoints",
    implementation_deps = [
        "//base:status",
        "//base:text",
        "//base/files:file",
        "//replay:replay_files",
        "//tensordict:files",
        "//trainers/config:config_file",
    ],
    deps = [
        ":manifest",
        "//base:args",
        "//replay:replay_buffer",
        "//tensordict:container",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "manifest",
    implementation_deps = [
        "//base:checksum",
        "//base:status",
        "//base/files:file",
        "//third_party/abseil",
        "//third_party/nlohmann_json",
    ],
)

tandem_library(
    name = "weights_digest",
    implementation_deps = [
        "//third_party/abseil",
        "//third_party/openssl",
    ],
    deps = ["//tensordict:container"],
)

tandem_library(
    name = "checkpoint_writer",
    implementation_deps = [
        ":checkpoints",
        ":env_file",
        "//accelerator:transfer",
        "//base:status",
        "//base/files:file",
        "//distributed/collective:monitor",
        "//tensordict:files",
        "//third_party/libtorch",
        "//trainers/config:file_names",
    ],
    deps = [
        ":manifest",
        "//distributed/collective:group",
        "//replay:replay_files",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "env_file",
    implementation_deps = [
        "//base:text",
        "//base/files:file",
        "//envs/core:env_specs_json",
        "//specs:composite",
        "//tensordict/encoding:json",
        "//third_party/abseil",
        "//third_party/nlohmann_json",
        "//trainers/config:file_names",
    ],
    deps = ["//distributed/setup:shard_env"],
)

tandem_units()
