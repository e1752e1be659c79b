load("//tools/bazel:rules.bzl", "tandem_library", "tandem_package")

tandem_library(
    name = "actor",
    deps = [
        ":actor_options",
        ":actor_session",
        ":devices",
        "//base:deadline",
        "//base:rng",
        "//base:status",
        "//base:text",
        "//distributed/net:token",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "actor_hub",
    deps = [
        ":actor_options",
        ":admission",
        ":devices",
        ":dispatcher",
        ":group_pump",
        ":identity",
        ":local_actors",
        ":messages",
        ":round_source",
        ":shares",
        "//base:status",
        "//distributed/collective:group",
        "//distributed/net:transport",
        "//kernels:switch",
        "//tensordict:same_layout",
        "//tensordict:shape_ops",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "actor_options",
)

tandem_library(
    name = "distributed_collector",
    deps = [
        ":actor_hub",
        ":actor_options",
        ":devices",
        ":in_process_source",
        ":job",
        ":job_limits",
        ":shard_runner",
        "//base:status",
        "//distributed/collective:group",
        "//distributed/collective:monitor",
        "//tensordict:codec",
        "//tensordict:container",
        "//tensordict:join",
        "//tensordict:same_layout",
        "//tensordict:value_ops",
        "//third_party/abseil",
        "//third_party/libtorch",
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
        "//base:text",
        "//distributed/net:transport",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "local_actors",
    deps = [
        ":actor",
        ":actor_options",
        "//base:deadline",
        "//base:handover",
        "//base:heap",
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
        ":parcel",
        "//base:args_bytes",
        "//base:status",
        "//distributed/net:frame",
        "//tensordict:container",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "round_source",
    deps = [
        ":position",
        ":scheduler",
        ":upload",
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
        ":devices",
        ":job",
        "//base:streams",
        "//envs:acting_weights",
        "//envs:collector",
        "//envs:registry",
        "//envs/batched:batched_env",
        "//envs/transforms:casts",
        "//envs/transforms:primer",
        "//envs/transforms:transform_registry",
        "//envs/transforms:transformed_env",
        "//modules:global_generator",
        "//modules:model",
        "//modules:transform",
        "//modules:weights",
        "//tensordict:layout",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "actor_session",
    deps = [
        ":devices",
        ":identity",
        ":learner_link",
        ":shard_runner",
        "//base:status",
        "//distributed/collective:group",
        "//kernels:switch",
        "//tensordict:shape_ops",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "admission",
    deps = [
        ":actor_options",
        ":messages",
        "//base:args",
        "//base:status",
        "//base:text",
        "//distributed/net:token",
        "//distributed/net:transport",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "devices",
    deps = [
        "//base:args",
        "//base:rng",
        "//base:text",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "dispatcher",
    deps = [
        ":messages",
        ":round_source",
        ":scheduler",
        "//distributed/net:frame",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "group_pump",
    deps = [
        "//base:status",
        "//distributed/collective:group",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "identity",
    deps = [
        "//base:checksum",
        "//base:file",
        "//kernels:switch",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "job_limits",
    deps = [
        ":actor_options",
        ":job",
        ":position",
        "//base:memory",
        "//distributed/net:frame",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "parcel",
    deps = [
        "//base:bytes",
        "//distributed/net:frame",
        "//tensordict:codec",
        "//tensordict:container",
        "//tensordict:stored_form",
        "//tensordict:views",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "position",
    deps = [
        ":job",
        ":shares",
        "//tensordict:codec",
        "//tensordict:container",
        "//tensordict:numbers",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "shares",
)

tandem_library(
    name = "upload",
    deps = [
        "//tensordict:consolidate",
        "//tensordict:container",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "remote_actor",
    deps = [
        ":actor",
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
