load("//tools/bazel:rules.bzl", "tandem_library", "tandem_units")

tandem_library(
    name = "progress",
    implementation_deps = [
        "//base:text",
        "//third_party/abseil",
    ],
    deps = [
        ":ticker",
        "//base:deadline",
    ],
)

tandem_library(
    name = "report",
    implementation_deps = [
        ":curves",
        ":html",
        ":svg_chart",
        "//third_party/abseil",
        "//third_party/nlohmann_json",
    ],
    deps = [":time_use"],
)

tandem_library(
    name = "run_folder",
    implementation_deps = [
        ":tensorboard",
        "//base:deadline",
        "//base:status",
        "//base:text",
        "//third_party/nlohmann_json",
    ],
    deps = [
        ":report",
        ":text_files",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "run_log",
    implementation_deps = [
        ":evaluation_text",
        ":exporter",
        "//base:status",
        "//base:text",
        "//distributed/learner:position",
        "//tensordict/layout:numbers",
        "//third_party/libtorch",
        "//trainers/config:config_match",
    ],
    deps = [
        ":episode_totals",
        ":progress",
        ":report",
        ":run_folder",
        ":watcher",
        "//distributed:actor_options",
        "//envs:episode_tracker",
        "//envs:evaluate",
        "//envs:info_means",
        "//third_party/abseil",
        "//trainers:algorithm",
        "//trainers/config:settings",
    ],
)

tandem_library(
    name = "svg_chart",
    implementation_deps = [
        ":html",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "tensorboard",
    implementation_deps = [
        "//base:bytes",
        "//base:checksum",
        "//base:proto_writer",
        "//base:text",
    ],
)

tandem_library(
    name = "text_files",
    implementation_deps = [
        "//base:status",
        "//base:text",
    ],
    deps = [
        "//third_party/abseil",
        "//third_party/nlohmann_json",
    ],
)

tandem_library(
    name = "watcher",
    deps = [
        ":progress",
        ":text_files",
        "//trainers:learners",
    ],
)

tandem_library(
    name = "exporter",
    implementation_deps = ["//base:text"],
    deps = [
        ":text_files",
        "//distributed/net:page_server",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "ticker",
)

tandem_library(
    name = "evaluation_text",
    implementation_deps = [
        "//base:text",
        "//third_party/abseil",
    ],
    deps = [
        ":progress",
        ":text_files",
        "//envs:evaluate",
    ],
)

tandem_library(
    name = "html",
    implementation_deps = ["//third_party/abseil"],
)

tandem_library(
    name = "curves",
    implementation_deps = ["//third_party/nlohmann_json"],
    deps = [":svg_chart"],
)

tandem_library(
    name = "time_use",
    implementation_deps = ["//third_party/abseil"],
)

tandem_library(
    name = "episode_totals",
    implementation_deps = ["//tensordict/layout:numbers"],
    deps = [
        ":text_files",
        "//envs:episode_tracker",
        "//tensordict:container",
    ],
)

tandem_units()
