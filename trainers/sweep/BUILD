load("//tools/bazel:rules.bzl", "tandem_library", "tandem_units")

tandem_library(
    name = "search_space",
    implementation_deps = [
        "//base:args",
        "//base:checksum",
        "//base:rng",
        "//base:text",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "ranking",
    implementation_deps = [
        "//base:status",
        "//base:text",
        "//trainers/config:config_file",
        "//trainers/config:config_match",
        "//trainers/records:run_folder",
        "//trainers/records:text_files",
    ],
    deps = ["//base:sample_mean"],
)

tandem_library(
    name = "comparison_page",
    implementation_deps = [
        "//base:text",
        "//trainers/config:file_names",
        "//trainers/records:curves",
        "//trainers/records:html",
        "//trainers/records:run_folder",
        "//trainers/records:text_files",
    ],
    deps = [
        ":ranking",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "sweep_process",
    implementation_deps = [
        "//base:args_bytes",
        "//base:status",
        "//base/files:file",
        "//base/process:handover",
        "//trainers/run:train",
    ],
    deps = [
        "//base:args",
        "//base/process:channel",
        "//base/process:worker_process",
    ],
)

tandem_library(
    name = "machine_share",
    implementation_deps = [
        "//base:args_bytes",
        "//base:status",
        "//distributed/learner:position",
        "//envs/core:python_options",
        "//trainers/config:settings",
    ],
    deps = ["//base:args"],
)

tandem_library(
    name = "sweep_file",
    implementation_deps = [
        "//base:checksum",
        "//base:status",
        "//base:text",
        "//base/files:file",
        "//tensordict/encoding:json",
        "//third_party/abseil",
        "//third_party/nlohmann_json",
        "//trainers/config:file_names",
        "//trainers/records:run_folder",
        "//trainers/records:text_files",
    ],
    deps = [
        ":search_space",
        "//base:args",
    ],
)

tandem_library(
    name = "sweep",
    implementation_deps = [
        ":comparison_page",
        ":machine_share",
        ":sweep_file",
        ":sweep_process",
        "//base:checksum",
        "//base:control_group",
        "//base:memory",
        "//base:status",
        "//base:text",
        "//base/process:stop_signal",
        "//trainers/config:config_file",
        "//trainers/config:file_names",
        "//trainers/records:evaluation_text",
        "//trainers/records:run_folder",
        "//trainers/records:text_files",
    ],
    deps = [
        "//base:args",
        "//third_party/abseil",
        "//trainers/records:progress",
    ],
)

tandem_library(
    name = "compare",
    implementation_deps = [
        ":comparison_page",
        ":sweep_file",
        "//base:args",
        "//base:status",
        "//base:text",
    ],
)

tandem_units()
