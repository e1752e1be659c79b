load("//tools/bazel:rules.bzl", "tandem_library")

tandem_library(
    name = "actor_hub",
    deps = [
        ":admission",
        ":dispatcher",
        ":group_pump",
        ":local_actors",
        ":round_source",
        ":shares",
        "//base:status",
        "//distributed:actor_options",
        "//distributed/collective:group",
        "//distributed/device:devices",
        "//distributed/net:transport",
        "//distributed/wire:identity",
        "//distributed/wire:messages",
        "//kernels:switch",
        "//tensordict:shape_ops",
        "//tensordict/core:same_layout",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "in_process_source",
    deps = [
        ":round_source",
        "//base:status",
        "//distributed/actor:shard_runner",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "local_actors",
    deps = [
        "//base:deadline",
        "//base:handover",
        "//base:heap",
        "//base:status",
        "//base:worker_process",
        "//distributed:actor_options",
        "//distributed/actor",
        "//distributed/net:address",
        "//third_party/abseil",
    ],
    alwayslink = True,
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
    name = "admission",
    deps = [
        "//base:args",
        "//base:status",
        "//base:text",
        "//distributed:actor_options",
        "//distributed/net:token",
        "//distributed/net:transport",
        "//distributed/wire:messages",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "dispatcher",
    deps = [
        ":round_source",
        ":scheduler",
        "//distributed/net:frame",
        "//distributed/wire:messages",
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
    name = "job_limits",
    deps = [
        ":position",
        "//base:memory",
        "//distributed:actor_options",
        "//distributed:job",
        "//distributed/net:frame",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "position",
    deps = [
        ":shares",
        "//distributed:job",
        "//tensordict:container",
        "//tensordict/encoding:codec",
        "//tensordict/layout:numbers",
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
