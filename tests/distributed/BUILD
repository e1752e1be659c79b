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
    name = "collector_test",
    size = "medium",
    srcs = [
        "distributed_collector_test.cc",
        "faults_test.cc",
        "placement_test.cc",
    ],
    tags = ["threaded"],
    deps = [
        ":collection",
        "//distributed:distributed_collector",
        "//distributed/device:devices",
        "//distributed/learner:upload",
        "//distributed/net:address",
        "//distributed/wire:identity",
        "//distributed/wire:messages",
        "//tensordict:indexing",
        "//tests/support:expect",
        "//tests/support:files",
        "//tests/support:frames",
        "//tests/support:kernel_paths",
        "//tests/support:loopback_client",
        "//tests/support:process",
        "//tests/support:ranks",
        "//tests/support:tensors",
        "//tests/support/device:test_device",
        "//third_party/abseil",
    ],
)

tandem_test(
    name = "protocol_test",
    size = "medium",
    srcs = [
        "admission_test.cc",
        "fault_schedules_test.cc",
        "messages_test.cc",
        "packing_test.cc",
        "scheduler_test.cc",
        "shares_test.cc",
    ],
    deps = [
        "//base:rng",
        "//distributed/learner:admission",
        "//distributed/learner:index_range",
        "//distributed/learner:scheduler",
        "//distributed/wire:messages",
        "//distributed/wire:opponent_pool",
        "//distributed/wire:packing",
        "//tests/support:expect",
        "//tests/support:frames",
        "//tests/support:sample_messages",
        "//tests/support:stacked_steps",
        "//tests/support:tensors",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)
