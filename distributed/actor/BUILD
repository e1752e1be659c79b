load("//tools/bazel:rules.bzl", "tandem_library", "tandem_units")

tandem_library(
    name = "actor",
    implementation_deps = [
        ":actor_session",
        "//base:deadline",
        "//base:rng",
        "//base:status",
        "//base:text",
        "//distributed/device:devices",
        "//distributed/net:token",
    ],
    deps = [
        "//distributed:actor_options",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "actor_session",
    implementation_deps = [
        ":shard_runner",
        "//base:status",
        "//distributed/collective:group",
        "//distributed/device:devices",
        "//distributed/wire:identity",
        "//envs:warnings",
        "//kernels:switch",
        "//tensordict:shape_ops",
    ],
    deps = [
        ":learner_link",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "learner_link",
    implementation_deps = [
        "//base:status",
        "//base:text",
    ],
    deps = [
        "//distributed/net:transport",
        "//distributed/wire:messages",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "shard_runner",
    implementation_deps = [
        "//base:streams",
        "//distributed/device:devices",
        "//envs:acting_weights",
        "//envs:registry",
        "//envs:warnings",
        "//envs/batched:batched_env",
        "//envs/transforms:casts",
        "//envs/transforms:primer",
        "//envs/transforms:transform_registry",
        "//envs/transforms:transformed_env",
        "//modules:weights",
        "//modules/core:global_generator",
        "//tensordict/layout",
        "//tensordict/layout:numbers",
        "//third_party/libtorch",
    ],
    deps = [
        "//distributed:job",
        "//distributed/wire:unroll_notes",
        "//envs:collector",
        "//envs:info_tracker",
        "//envs:value_check",
        "//modules:model",
        "//modules:transform",
    ],
)

tandem_units()
