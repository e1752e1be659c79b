load("//tools/bazel:rules.bzl", "tandem_library")

tandem_library(
    name = "actor",
    deps = [
        ":actor_session",
        "//base:deadline",
        "//base:rng",
        "//base:status",
        "//base:text",
        "//distributed:actor_options",
        "//distributed/device:devices",
        "//distributed/net:token",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "learner_link",
    deps = [
        "//base:status",
        "//base:text",
        "//distributed/net:transport",
        "//distributed/wire:messages",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "shard_runner",
    deps = [
        "//base:streams",
        "//distributed:job",
        "//distributed/device:devices",
        "//envs:acting_weights",
        "//envs:collector",
        "//envs:registry",
        "//envs/batched:batched_env",
        "//envs/transforms:casts",
        "//envs/transforms:primer",
        "//envs/transforms:transform_registry",
        "//envs/transforms:transformed_env",
        "//modules:model",
        "//modules:transform",
        "//modules:weights",
        "//modules/core:global_generator",
        "//tensordict/layout",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "actor_session",
    deps = [
        ":learner_link",
        ":shard_runner",
        "//base:status",
        "//distributed/collective:group",
        "//distributed/device:devices",
        "//distributed/wire:identity",
        "//kernels:switch",
        "//tensordict:shape_ops",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)
