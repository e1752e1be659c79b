load("//tools/bazel:rules.bzl", "tandem_library")

tandem_library(
    name = "progress",
    deps = [
        "//base:text",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "run_folder",
    deps = [
        ":report",
        ":tensorboard",
        ":text_files",
        "//base:deadline",
        "//base:status",
        "//base:text",
        "//third_party/abseil",
        "//third_party/nlohmann_json",
    ],
)

tandem_library(
    name = "run_log",
    deps = [
        ":progress",
        ":report",
        ":run_folder",
        "//base:status",
        "//distributed:actor_options",
        "//envs:episode_tracker",
        "//envs:evaluate",
        "//tensordict/layout:numbers",
        "//third_party/abseil",
        "//third_party/libtorch",
        "//trainers:algorithm",
        "//trainers/config:settings",
    ],
)

tandem_library(
    name = "report",
    deps = [
        ":svg_chart",
        "//third_party/abseil",
        "//third_party/nlohmann_json",
    ],
)

tandem_library(
    name = "svg_chart",
    deps = ["//third_party/abseil"],
)

tandem_library(
    name = "tensorboard",
    deps = [
        "//base:bytes",
        "//base:checksum",
    ],
)

tandem_library(
    name = "text_files",
    deps = [
        "//base:status",
        "//base:text",
        "//third_party/abseil",
        "//third_party/nlohmann_json",
    ],
)
