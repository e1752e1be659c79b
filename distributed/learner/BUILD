load("//tools/bazel:rules.bzl", "tandem_library", "tandem_units")

tandem_library(
    name = "actor_hub",
    implementation_deps = [
        ":greeting",
        ":index_range",
        "//base:args_bytes",
        "//base:control_group",
        "//base:status",
        "//distributed/wire:identity",
        "//distributed/wire:packing",
        "//tensordict:shape_ops",
        "//tensordict/core:same_layout",
        "//tensordict/encoding:codec",
        "//third_party/libtorch",
    ],
    deps = [
        ":actor_group",
        ":admission",
        ":dispatcher",
        ":pending_evaluation",
        ":round_source",
        ":weights_sealer",
        "//distributed:actor_options",
        "//distributed/actor:local_actors",
        "//distributed/collective:group",
        "//distributed/net:transport",
        "//distributed/wire:messages",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "admission",
    implementation_deps = [
        "//base:args",
        "//base:status",
        "//base:text",
        "//distributed/net:token",
    ],
    deps = [
        "//distributed:actor_options",
        "//distributed/net:transport",
        "//distributed/wire:messages",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "dispatcher",
    implementation_deps = ["//distributed/wire:messages"],
    deps = [
        ":round_source",
        ":scheduler",
        "//distributed/net:frame",
        "//distributed/wire:opponent_pool",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "group_pump",
    implementation_deps = [
        "//accelerator:transfer",
        "//base:status",
        "//third_party/libtorch",
    ],
    deps = [
        "//distributed/collective:group",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "in_process_source",
    implementation_deps = [
        "//base:status",
        "//distributed/actor:interleave",
    ],
    deps = [
        ":round_source",
        "//distributed/actor:shard_runner",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "job_limits",
    implementation_deps = [
        ":position",
        "//base:memory",
        "//distributed/net:frame",
        "//third_party/abseil",
    ],
    deps = [
        "//distributed:actor_options",
        "//distributed:job",
        "//distributed/actor:local_actors",
    ],
)

tandem_library(
    name = "position",
    implementation_deps = [
        "//distributed/wire:packing",
        "//tensordict/encoding:codec",
        "//tensordict/layout:numbers",
        "//tensordict/layout:plain_tensor",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
    deps = [
        ":index_range",
        "//distributed:job",
        "//tensordict:container",
    ],
)

tandem_library(
    name = "round_source",
    deps = [
        ":position",
        ":scheduler",
        ":upload",
        "//distributed/wire:unroll_notes",
        "//envs/rollouts:evaluate",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "scheduler",
    deps = ["//third_party/abseil"],
)

tandem_library(
    name = "upload",
    implementation_deps = [
        "//accelerator:transfer",
        "//third_party/libtorch",
    ],
    deps = [
        "//tensordict:container",
    ],
)

tandem_library(
    name = "ask_description",
    implementation_deps = [
        ":admission",
        ":greeting",
        ":round_source",
        "//base:status",
        "//distributed/actor:local_actors",
        "//distributed/net:transport",
        "//distributed/wire:identity",
        "//third_party/abseil",
    ],
    deps = [
        "//distributed:actor_options",
        "//distributed:job",
    ],
)

tandem_library(
    name = "greeting",
    implementation_deps = [
        "//distributed/device:switches",
        "//third_party/libtorch",
    ],
    deps = [
        "//distributed:actor_options",
        "//distributed/wire:messages",
    ],
)

tandem_library(
    name = "index_range",
)

tandem_library(
    name = "weights_sealer",
    implementation_deps = ["//distributed/wire:opponent_pool"],
    deps = [
        ":dispatcher",
        "//distributed/wire:messages",
    ],
)

tandem_library(
    name = "actor_group",
    implementation_deps = [
        "//base:status",
        "//distributed/wire:identity",
    ],
    deps = [
        ":group_pump",
        "//distributed:actor_options",
        "//distributed/collective:group",
        "//distributed/net:transport",
        "//distributed/wire:messages",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "pending_evaluation",
    deps = [
        ":scheduler",
        "//distributed/net:transport",
    ],
)

tandem_units()
