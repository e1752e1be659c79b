load("//tools/bazel:rules.bzl", "tandem_library", "tandem_package")

tandem_library(
    name = "collector",
    deps = [
        ":env",
        ":step_layout",
        "//base:rng",
        "//modules:module",
        "//modules/core:global_generator",
        "//modules/core:step_view",
        "//tensordict:container",
        "//tensordict:shape_ops",
        "//tensordict/core:same_layout",
        "//tensordict/layout",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "env",
    deps = [
        ":step_layout",
        "//modules:context",
        "//modules:module",
        "//modules/core:step_view",
        "//specs:env_specs",
        "//tensordict:container",
        "//tensordict:key_ops",
        "//tensordict/core:same_layout",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "episode_tracker",
    deps = [
        "//tensordict:container",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "evaluate",
    deps = [
        ":collector",
        ":env",
        ":episode_tracker",
        "//base:rng",
        "//modules:module",
    ],
)

tandem_library(
    name = "plain_batch",
    deps = [
        ":env",
        "//base:args",
        "//modules/core:step_view",
        "//tensordict/core:same_layout",
        "//tensordict/layout:numbers",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "plain_env",
    deps = [
        ":plain_batch",
        "//base:args",
        "//base:rng",
    ],
)

tandem_library(
    name = "registry",
    deps = [
        ":env",
        ":plain_env",
        "//base:args",
        "//base:at_startup",
        "//base:registry",
        "//envs/gym:gym_env",
    ],
)

tandem_library(
    name = "step_layout",
    deps = [
        "//specs:env_specs",
        "//tensordict:container",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "check_env",
    deps = [
        ":collector",
        ":env",
        ":step_layout",
        "//base:args",
        "//base:status",
        "//tensordict:shape_ops",
        "//tensordict/layout",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "acting_weights",
    deps = [
        "//modules:transform",
        "//tensordict/core:restore",
    ],
)

tandem_library(
    name = "export_folder",
    deps = [
        "//base:args",
        "//base:file",
        "//base:replacement",
        "//base:status",
        "//base:text",
        "//envs/transforms:transform_registry",
        "//specs:env_specs",
        "//specs:spec_json",
        "//tensordict:container",
        "//tensordict:files",
        "//tensordict/encoding:json",
        "//tensordict/files:older_save",
        "//third_party/abseil",
        "//third_party/nlohmann_json",
    ],
)

tandem_library(
    name = "exported_policy",
    deps = [
        ":acting_weights",
        ":env",
        ":export_folder",
        ":step_layout",
        "//base:args",
        "//base:status",
        "//envs/transforms:primer",
        "//envs/transforms:transform_registry",
        "//envs/transforms:transformed_env",
        "//modules:context",
        "//modules:model",
        "//modules:weights",
        "//specs:env_specs",
        "//tensordict:container",
        "//tensordict/core:same_layout",
        "//third_party/abseil",
        "//third_party/libtorch",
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
        ":plain_env",
        ":registry",
        "//envs/batched:batched_env",
        "//envs/classic:acrobot",
        "//envs/classic:cartpole",
        "//envs/classic:mountain_car",
        "//envs/classic:pendulum",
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
