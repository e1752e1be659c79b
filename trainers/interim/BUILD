load("//tools/bazel:rules.bzl", "tandem_library", "tandem_units")

tandem_library(
    name = "best_policy",
    implementation_deps = [
        "//base:status",
        "//base:text",
        "//base/files:replacement",
        "//tensordict:files",
        "//third_party/abseil",
        "//trainers/checkpoint:env_file",
        "//trainers/checkpoint:weights_digest",
        "//trainers/config:file_names",
        "//trainers/records:evaluation_text",
        "//trainers/records:text_files",
    ],
    deps = [
        "//trainers/config:settings",
        "//trainers/records:run_log",
    ],
)

tandem_library(
    name = "evaluation_process",
    implementation_deps = [
        "//base:args_bytes",
        "//base:status",
        "//base/process:handover",
        "//base/process:idle_threads",
        "//tensordict/encoding:codec",
        "//trainers/config:settings",
        "//trainers/trained:evaluate_run",
    ],
    deps = [
        "//base:args",
        "//base/process:channel",
        "//base/process:worker_process",
        "//envs/rollouts:evaluate",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "interim_evaluations",
    implementation_deps = [
        "//accelerator:transfer",
        "//base:status",
        "//base:text",
        "//base/process:stop_signal",
        "//trainers/records:evaluation_text",
    ],
    deps = [
        ":best_policy",
        ":evaluation_process",
        "//trainers/records:run_log",
    ],
)

tandem_units()
