load("//tools/bazel:rules.bzl", "tandem_library", "tandem_test")

package(default_testonly = True)

tandem_library(
    name = "collection",
    deps = [
        "//base:rng",
        "//base:status",
        "//distributed:actor_options",
        "//distributed:distributed_collector",
        "//distributed:job",
        "//distributed/setup:shard_env",
        "//envs",
        "//modules:model",
        "//modules:weights",
        "//tensordict:container",
        "//tensordict:join",
        "//tests/support:faulty_env",
        "//tests/support:mock_envs",
        "//third_party/abseil",
    ],
)

tandem_test(
    name = "distributed_collector_test",
    size = "medium",
    tags = ["threaded"],
    deps = [
        ":collection",
        "//distributed:distributed_collector",
        "//tensordict:indexing",
        "//tests/support:expect",
        "//tests/support:kernel_paths",
        "//tests/support:process",
        "//tests/support:ranks",
        "//tests/support:tensors",
        "//third_party/abseil",
    ],
)

tandem_test(
    name = "admission_test",
    size = "medium",
    deps = [
        "//distributed/learner:admission",
        "//tests/support:expect",
        "//third_party/abseil",
    ],
)

tandem_test(
    name = "faults_test",
    size = "medium",
    tags = ["threaded"],
    deps = [
        ":collection",
        "//distributed/net:address",
        "//distributed/wire:identity",
        "//distributed/wire:messages",
        "//tests/support:expect",
        "//tests/support:files",
        "//tests/support:frames",
        "//tests/support:loopback_client",
        "//tests/support:process",
        "//tests/support:tensors",
        "//third_party/abseil",
    ],
)

tandem_test(
    name = "messages_test",
    deps = [
        "//base:rng",
        "//distributed/wire:messages",
        "//distributed/wire:opponent_pool",
        "//tests/support:expect",
        "//tests/support:frames",
        "//tests/support:sample_messages",
        "//tests/support:tensors",
        "//third_party/abseil",
    ],
)

tandem_test(
    name = "scheduler_test",
    deps = [
        "//distributed/learner:scheduler",
        "//tests/support:expect",
        "//third_party/abseil",
    ],
)

tandem_test(
    name = "shares_test",
    deps = [
        "//distributed/learner:index_range",
        "//third_party/abseil",
    ],
)

tandem_test(
    name = "fault_schedules_test",
    size = "medium",
    deps = [
        "//base:rng",
        "//distributed/learner:scheduler",
        "//tests/support:expect",
    ],
)

tandem_test(
    name = "placement_test",
    size = "medium",
    tags = ["threaded"],
    deps = [
        ":collection",
        "//distributed/device:devices",
        "//distributed/learner:upload",
        "//tests/support:expect",
        "//tests/support:files",
        "//tests/support:kernel_paths",
        "//tests/support:tensors",
        "//tests/support/device:test_device",
    ],
)

tandem_test(
    name = "packing_test",
    deps = [
        "//distributed/wire:packing",
        "//tests/support:expect",
        "//tests/support:stacked_steps",
        "//tests/support:tensors",
        "//third_party/libtorch",
    ],
)
