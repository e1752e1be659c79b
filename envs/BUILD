load("//tools/bazel:rules.bzl", "tandem_library", "tandem_package", "tandem_units")

tandem_library(
    name = "acting_weights",
    deps = [
        "//modules:transform",
        "//tensordict/core:restore",
    ],
)

tandem_library(
    name = "check_env",
    implementation_deps = [
        ":collector",
        ":step_layout",
        "//base:args",
        "//base:status",
        "//modules/core:info_log",
        "//tensordict:shape_ops",
        "//tensordict/layout",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
    deps = [":env"],
)

tandem_library(
    name = "collector",
    implementation_deps = [
        ":collection",
        ":step_layout",
        "//accelerator:captured_step",
        "//envs/device:device_simulator",
        "//envs/device:host_simulator",
        "//modules/core:global_generator",
        "//modules/core:module_specs",
        "//modules/core:module_tensors",
        "//modules/core:step_view",
        "//modules/plan:inference",
        "//tensordict:shape_ops",
        "//tensordict/core:same_layout",
        "//tensordict/layout",
        "//third_party/libtorch",
    ],
    deps = [
        ":env",
        "//base:rng",
        "//modules:module",
        "//tensordict:container",
    ],
)

tandem_library(
    name = "env",
    implementation_deps = [
        ":step_layout",
        ":step_slots",
        "//base:status",
        "//modules/core:step_view",
        "//tensordict/layout:plain_tensor",
    ],
    deps = [
        ":info",
        "//modules:context",
        "//modules:module",
        "//specs:env_specs",
        "//tensordict:container",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "episode_tracker",
    implementation_deps = [
        "//third_party/libtorch",
    ],
    deps = [
        "//tensordict:container",
    ],
)

tandem_library(
    name = "evaluate",
    implementation_deps = [
        ":collector",
        ":episode_tracker",
        ":info_tracker",
        ":value_check",
        "//modules/core:module_tensors",
    ],
    deps = [
        ":env",
        ":info_means",
        "//base:args",
        "//base:rng",
        "//base:sample_mean",
        "//modules:module",
    ],
)

tandem_library(
    name = "export_folder",
    implementation_deps = [
        ":env_specs_json",
        "//base:checksum",
        "//base:file",
        "//base:replacement",
        "//base:status",
        "//base:text",
        "//envs/transforms:transform_registry",
        "//tensordict:files",
        "//tensordict/encoding:json",
        "//tensordict/files:older_save",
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
    name = "exported_policy",
    implementation_deps = [
        ":acting_weights",
        ":env",
        ":export_check",
        ":export_folder",
        ":step_layout",
        ":warnings",
        "//base:status",
        "//envs/transforms:primer",
        "//envs/transforms:transform_registry",
        "//envs/transforms:transformed_env",
        "//modules:model",
        "//modules:weights",
        "//modules/core:module_specs",
        "//modules/plan:inference",
        "//tensordict/core:same_layout",
        "//third_party/libtorch",
    ],
    deps = [
        "//base:args",
        "//modules:context",
        "//specs:env_specs",
        "//tensordict:container",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "info",
    implementation_deps = [
        "//modules/core:info_log",
        "//tensordict/layout:numbers",
    ],
    deps = [
        "//modules:context",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "info_means",
    implementation_deps = ["//base:bytes"],
)

tandem_library(
    name = "info_tracker",
    implementation_deps = [
        ":warnings",
        "//third_party/abseil",
    ],
    deps = [
        ":info_means",
        "//modules/core:info_log",
        "//tensordict:container",
    ],
)

tandem_library(
    name = "plain_batch",
    implementation_deps = [
        "//base:args",
        "//modules/core:step_view",
        "//tensordict/core:same_layout",
        "//tensordict/layout:numbers",
        "//third_party/libtorch",
    ],
    deps = [":env"],
)

tandem_library(
    name = "plain_env",
    deps = [
        ":info",
        ":plain_batch",
        "//base:args",
        "//base:rng",
    ],
)

tandem_library(
    name = "hosted_envs",
    deps = [":registry"],
)

tandem_library(
    name = "python_options",
    implementation_deps = ["//base:text"],
    deps = ["//base:args"],
)

tandem_library(
    name = "registry",
    implementation_deps = [
        ":hosted_envs",
        ":python_options",
        "//base:registry",
        "//envs/gym:gym_env",
    ],
    deps = [
        ":env",
        ":plain_agents",
        ":plain_env",
        "//base:args",
        "//base:at_startup",
    ],
)

tandem_library(
    name = "runs_elsewhere",
    deps = [":env"],
)

tandem_library(
    name = "step_layout",
    deps = [
        "//specs:env_specs",
        "//tensordict:container",
        "//tensordict/layout",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "value_check",
    implementation_deps = [
        "//tensordict/layout:plain_tensor",
    ],
    deps = [
        "//specs:env_specs",
        "//tensordict:container",
    ],
)

tandem_library(
    name = "warnings",
    implementation_deps = ["//base:text"],
)

tandem_library(
    name = "step_slots",
    implementation_deps = [
        "//modules/core:step_view",
        "//tensordict:key_ops",
        "//tensordict/core:same_layout",
        "//tensordict/layout:plain_tensor",
    ],
    deps = [
        ":step_layout",
        "//modules:context",
        "//tensordict:container",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "env_specs_json",
    implementation_deps = [
        "//base:status",
        "//specs:spec_json",
    ],
    deps = [
        "//specs:env_specs",
        "//third_party/nlohmann_json",
    ],
)

tandem_library(
    name = "collection",
    implementation_deps = [
        ":info_tracker",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
    deps = [
        ":collector",
        "//envs/device:device_steps",
        "//modules/core:global_generator",
    ],
)

# What users depend on.
tandem_package(
    name = "envs",
    deps = [
        ":check_env",
        ":collector",
        ":env",
        ":exported_policy",
        ":info",
        ":plain_agents",
        ":plain_env",
        ":registry",
        "//envs/batched:batched_env",
        "//envs/classic:acrobot",
        "//envs/classic:cartpole",
        "//envs/classic:device_cartpole",
        "//envs/classic:mountain_car",
        "//envs/classic:pendulum",
        "//envs/games:connect_four",
        "//envs/games:spread",
        "//envs/transforms:casts",
        "//envs/transforms:history",
        "//envs/transforms:images",
        "//envs/transforms:primer",
        "//envs/transforms:running_norm",
        "//envs/transforms:scaling",
        "//envs/transforms:stepping",
        "//envs/transforms:structure",
        "//envs/transforms:transform_keys",
        "//envs/transforms:transform_registry",
        "//envs/transforms:transformed_env",
        "//modules",
    ],
)

tandem_library(
    name = "plain_agents",
    implementation_deps = [
        ":step_layout",
        "//base:text",
        "//envs/agents:agent_specs",
        "//modules/core:step_view",
        "//specs:composite",
        "//tensordict:shape_ops",
        "//tensordict/core:restore",
        "//tensordict/layout:numbers",
    ],
    deps = [":plain_env"],
)

tandem_library(
    name = "export_check",
    implementation_deps = [
        ":step_layout",
        "//envs/transforms:transform_registry",
    ],
    deps = [":export_folder"],
)

tandem_units()
