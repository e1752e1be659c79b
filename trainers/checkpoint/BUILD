load("//tools/bazel:rules.bzl", "tandem_library")

tandem_library(
    name = "weights_digest",
    deps = [
        "//tensordict:container",
        "//third_party/abseil",
        "//third_party/openssl",
    ],
)

tandem_library(
    name = "checkpoints",
    deps = [
        ":manifest",
        "//base:args",
        "//base:file",
        "//base:status",
        "//base:text",
        "//distributed/collective:group",
        "//replay:replay_buffer",
        "//replay:replay_files",
        "//tensordict:container",
        "//tensordict:files",
        "//third_party/abseil",
        "//trainers/config:config_file",
    ],
)

tandem_library(
    name = "manifest",
    deps = [
        "//base:checksum",
        "//base:file",
        "//base:status",
        "//third_party/abseil",
        "//third_party/nlohmann_json",
    ],
)
