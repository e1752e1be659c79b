load("//tools/bazel:rules.bzl", "tandem_library", "tandem_units")

tandem_library(
    name = "progress",
    implementation_deps = [
        "//base:text",
        "//third_party/abseil",
    ],
    deps = [
        "//base:deadline",
        "//base:ticker",
    ],
)

tandem_library(
    name = "report",
    implementation_deps = [
        ":curves",
        ":html",
        "//third_party/abseil",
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
        "//trainers/config:file_names",
    ],
    deps = [
        ":record",
        ":report",
        ":text_files",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "run_log",
    implementation_deps = [
        ":evaluation_text",
        ":metrics_server",
        "//base:args_bytes",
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
        "//envs/rollouts:episode_tracker",
        "//envs/rollouts:evaluate",
        "//envs/rollouts:info_means",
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
        ":record",
        "//trainers:learners",
    ],
)

tandem_library(
    name = "evaluation_text",
    implementation_deps = [
        "//base:text",
        "//third_party/abseil",
    ],
    deps = [
        ":progress",
        ":record",
        "//envs/rollouts:evaluate",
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
        ":record",
        "//envs/rollouts:episode_tracker",
        "//tensordict:container",
    ],
)

tandem_library(
    name = "metrics_server",
    implementation_deps = ["//base:text"],
    deps = [
        ":record",
        "//distributed/net:page_server",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "record",
    implementation_deps = [
        "//tensordict/encoding:json",
        "//third_party/nlohmann_json",
    ],
)

tandem_units()
