load("//tools/bazel:rules.bzl", "tandem_library", "tandem_package")

tandem_library(
    name = "actor",
    deps = [
        ":learner_link",
        ":shard_runner",
        "//base:heap",
        "//base:status",
        "//distributed/net:address",
        "//kernels:switch",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "actor_hub",
    deps = [
        ":actor_options",
        ":local_actors",
        ":messages",
        ":round_source",
        ":scheduler",
        "//base:status",
        "//distributed/net:transport",
        "//kernels:switch",
        "//tensordict:same_layout",
        "//third_party/abseil",
    ],
)

tandem_library(name = "actor_options")

tandem_library(
    name = "distributed_collector",
    deps = [
        ":actor_hub",
        ":actor_options",
        ":in_process_source",
        ":job",
        ":shard_runner",
        "//base:memory",
        "//base:status",
        "//tensordict:codec",
        "//tensordict:container",
        "//tensordict:join",
        "//tensordict:same_layout",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "in_process_source",
    deps = [
        ":round_source",
        ":shard_runner",
        "//base:status",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "job",
    deps = [
        "//base:args",
        "//envs/batched:worker_kind",
    ],
)

tandem_library(
    name = "learner_link",
    deps = [
        ":messages",
        "//base:status",
        "//distributed/net:transport",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "local_actors",
    deps = [
        ":actor",
        "//base:deadline",
        "//base:status",
        "//base:worker_process",
        "//distributed/net:address",
        "//third_party/abseil",
    ],
    alwayslink = True,
)

tandem_library(
    name = "messages",
    deps = [
        ":job",
        "//base:bytes",
        "//base:status",
        "//distributed/net:frame",
        "//kernels:switch",
        "//tensordict:codec",
        "//tensordict:container",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "round_source",
    deps = [
        "//tensordict:container",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "scheduler",
    deps = ["//third_party/abseil"],
)

tandem_library(
    name = "shard_runner",
    deps = [
        ":job",
        "//base:streams",
        "//envs:collector",
        "//envs:registry",
        "//envs/batched:batched_env",
        "//envs/transforms:primer",
        "//envs/transforms:transform_registry",
        "//envs/transforms:transformed_env",
        "//modules:global_generator",
        "//modules:model",
        "//modules:transform",
        "//modules:weights",
        "//tensordict:layout",
        "//tensordict:restore",
        "//third_party/libtorch",
    ],
)

# What users depend on.
tandem_package(
    name = "distributed",
    deps = [
        ":actor_options",
        ":distributed_collector",
        ":job",
        "//envs",
    ],
)
