load("//tools/bazel:rules.bzl", "tandem_library", "tandem_units")

tandem_library(
    name = "finding",
)

tandem_library(
    name = "machine",
    implementation_deps = [
        "//base:memory",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
    deps = [
        ":finding",
    ],
)

tandem_library(
    name = "trials",
    implementation_deps = [
        "//accelerator",
        "//accelerator:captured_step",
        "//accelerator:staging",
        "//accelerator:transfer",
        "//base:deadline",
        "//base:status",
        "//distributed/collective:group",
        "//distributed/device:devices",
        "//modules:distributions",
        "//third_party/abseil",
        "//third_party/libtorch",
        "//third_party/nlohmann_json",
        "//trainers/config:new_defaults",
        "//trainers/records:run_folder",
        "//trainers/run:train",
    ],
    deps = [
        ":finding",
    ],
)

tandem_library(
    name = "doctor",
    implementation_deps = [
        ":machine",
        ":trials",
        "//base:at_startup",
        "//base:deadline",
        "//base:status",
        "//base:text",
        "//base/process:worker_process",
        "//distributed/device:devices",
        "//third_party/abseil",
        "//third_party/nlohmann_json",
    ],
)

tandem_library(
    name = "catalogue",
    implementation_deps = [
        "//base:status",
        "//base:text",
        "//envs:registry",
        "//envs/transforms:transform_registry",
        "//tensordict/encoding:json",
        "//third_party/abseil",
        "//third_party/nlohmann_json",
        "//trainers/config:new_defaults",
        "//trainers/replica:training_state",
    ],
)

tandem_units()
