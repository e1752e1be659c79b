load("//tools/bazel:rules.bzl", "tandem_library", "tandem_package", "tandem_units")

tandem_library(
    name = "actor_options",
)

tandem_library(
    name = "distributed_collector",
    implementation_deps = [
        "//accelerator:transfer",
        "//base:status",
        "//distributed/actor:shard_runner",
        "//distributed/collective:group",
        "//distributed/collective:monitor",
        "//distributed/device:devices",
        "//distributed/learner:actor_hub",
        "//distributed/learner:in_process_source",
        "//distributed/learner:job_limits",
        "//distributed/wire:env_changes",
        "//distributed/wire:opponent_pool",
        "//envs/core:warnings",
        "//envs/rollouts:info_means",
        "//tensordict:join",
        "//tensordict:key_ops",
        "//tensordict:value_ops",
        "//tensordict/core:same_layout",
        "//tensordict/encoding:codec",
        "//third_party/libtorch",
    ],
    deps = [
        ":actor_options",
        ":job",
        "//tensordict:container",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "job",
    deps = [
        "//base:args",
        "//envs/batched:worker_kind",
        "//tensordict:key",
    ],
)

tandem_library(
    name = "remote_actor",
    implementation_deps = ["//distributed/actor"],
    deps = [
        ":actor_options",
        "//third_party/abseil",
    ],
)

# What users depend on.
tandem_package(
    name = "distributed",
    deps = [
        ":actor_options",
        ":distributed_collector",
        ":job",
        ":remote_actor",
        "//distributed/collective:group",
        "//distributed/collective:group_options",
        "//distributed/collective:reduction",
        "//envs",
    ],
)

tandem_units()
