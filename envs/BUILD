load("//tools/bazel:rules.bzl", "tandem_library", "tandem_package", "tandem_units")

tandem_library(
    name = "check_env",
    implementation_deps = [
        ":collector",
        "//base:args",
        "//base:status",
        "//envs/core:info_log",
        "//envs/core:step_layout",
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
        "//accelerator:captured_step",
        "//envs/core:step_layout",
        "//envs/device:device_simulator",
        "//envs/device:host_simulator",
        "//envs/rollouts:collection",
        "//modules/core:module_specs",
        "//modules/core:step_view",
        "//modules/plan:inference",
        "//specs:step_keys",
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
        "//base:status",
        "//envs/core:step_layout",
        "//envs/core:step_slots",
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
    name = "exported_policy",
    implementation_deps = [
        ":env",
        "//base:status",
        "//envs/core:acting_weights",
        "//envs/core:step_layout",
        "//envs/core:warnings",
        "//envs/export:export_check",
        "//envs/export:export_folder",
        "//envs/transforms:primer",
        "//envs/transforms:transform_registry",
        "//envs/transforms:transformed_env",
        "//modules:model",
        "//modules:weights",
        "//modules/plan:inference",
        "//specs:step_keys",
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
        "//envs/core:info_log",
        "//tensordict/layout:numbers",
    ],
    deps = [
        "//modules:context",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "plain_env",
    deps = [
        ":info",
        "//base:args",
        "//base:rng",
        "//envs/core:plain_batch",
    ],
)

tandem_library(
    name = "registry",
    implementation_deps = [
        "//base:registry",
        "//envs/core:hosted_envs",
        "//envs/core:python_options",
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
        "//base:text",
        "//envs/agents:agent_specs",
        "//envs/core:step_layout",
        "//modules/core:step_view",
        "//specs:composite",
        "//tensordict:shape_ops",
        "//tensordict/core:restore",
        "//tensordict/layout:numbers",
    ],
    deps = [":plain_env"],
)

tandem_units()
