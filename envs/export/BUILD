load("//tools/bazel:rules.bzl", "tandem_library", "tandem_units")

tandem_library(
    name = "export_folder",
    implementation_deps = [
        "//base:checksum",
        "//base:status",
        "//base:text",
        "//base/files:file",
        "//base/files:replacement",
        "//envs/core:env_specs_json",
        "//envs/transforms:transform_registry",
        "//tensordict:files",
        "//tensordict/encoding:json",
        "//tensordict/files:older_save",
        "//tensordict/layout:plain_tensor",
        "//third_party/abseil",
        "//third_party/nlohmann_json",
    ],
    deps = [
        "//base:args",
        "//specs:env_specs",
        "//tensordict:container",
    ],
)

tandem_library(
    name = "export_check",
    implementation_deps = [
        "//envs/core:step_layout",
        "//envs/transforms:transform_registry",
    ],
    deps = [":export_folder"],
)

tandem_units()
