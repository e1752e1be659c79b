load("//tools/bazel:rules.bzl", "tandem_binary", "tandem_library")

tandem_library(
    name = "main",
    hdrs = [],
    deps = [
        "//base:init",
        "//third_party/benchmark",
    ],
)

tandem_binary(
    name = "collect",
    srcs = ["collect.cc"],
    torch_nn = True,
    deps = [
        ":main",
        ":rounds",
        "//envs",
        "//kernels:mlp",
        "//kernels:switch",
        "//modules:mlp",
        "//modules/fused:mlp_node",
        "//third_party/benchmark",
        "//third_party/libtorch",
    ],
)

tandem_binary(
    name = "mlp",
    srcs = ["mlp.cc"],
    torch_nn = True,
    deps = [
        ":main",
        "//base/process:heap",
        "//kernels:mlp",
        "//kernels:switch",
        "//modules:mlp",
        "//modules/fused:mlp_node",
        "//third_party/benchmark",
        "//third_party/libtorch",
    ],
)

tandem_binary(
    name = "tensordict",
    srcs = ["tensordict.cc"],
    deps = [
        ":main",
        "//tensordict:files",
        "//tensordict:indexing",
        "//tensordict:join",
        "//third_party/abseil",
        "//third_party/benchmark",
        "//third_party/libtorch",
    ],
)

tandem_binary(
    name = "ensemble",
    srcs = ["ensemble.cc"],
    torch_nn = True,
    deps = [
        ":main",
        "//base/process:heap",
        "//modules:functional",
        "//modules:mlp",
        "//modules:weights",
        "//modules:wrap",
        "//third_party/benchmark",
        "//third_party/libtorch",
    ],
)

tandem_binary(
    name = "workers",
    srcs = ["workers.cc"],
    deps = [
        ":main",
        "//envs",
        "//envs:collector",
        "//envs:registry",
        "//envs/batched:batched_env",
        "//modules:module",
        "//modules:policies",
        "//modules:sequential",
        "//modules/models:layers",
        "//third_party/benchmark",
        "//third_party/libtorch",
    ],
)

tandem_binary(
    name = "snapshots",
    srcs = ["snapshots.cc"],
    deps = [
        ":main",
        "//base:args",
        "//base:deadline",
        "//envs",
        "//envs:collector",
        "//envs:registry",
        "//envs/gym:action_log",
        "//envs/gym:python_batch",
        "//modules:model",
        "//third_party/benchmark",
        "//third_party/libtorch",
    ],
)

tandem_binary(
    name = "stream",
    srcs = ["stream.cc"],
    deps = [
        ":main",
        "//distributed/net:transport",
        "//distributed/wire:messages",
        "//tensordict/core:same_layout",
        "//tensordict/encoding:codec",
        "//third_party/abseil",
        "//third_party/asio",
        "//third_party/benchmark",
        "//third_party/libtorch",
    ],
)

tandem_binary(
    name = "soak",
    srcs = ["soak.cc"],
    deps = [
        "//base:at_startup",
        "//base:deadline",
        "//base:init",
        "//base:status",
        "//base/files:file",
        "//base/process:heap",
        "//base/process:worker_process",
        "//distributed:distributed_collector",
        "//distributed/actor",
        "//distributed/setup:shard_env",
        "//envs",
        "//modules:weights",
        "//objectives:adam",
        "//objectives:ppo_loss",
        "//objectives:value_estimators",
        "//third_party/abseil",
        "//third_party/libtorch",
        "//trainers/checkpoint:weights_digest",
    ],
)

tandem_binary(
    name = "replay",
    srcs = ["replay.cc"],
    deps = [
        ":main",
        "//replay:replay_buffer",
        "//third_party/benchmark",
        "//third_party/libtorch",
    ],
)

tandem_binary(
    name = "peak",
    srcs = ["peak.cc"],
    deps = [
        ":main",
        "//base:rng",
        "//kernels:mlp",
        "//third_party/benchmark",
        "//third_party/highway",
    ],
)

tandem_binary(
    name = "mujoco",
    srcs = ["mujoco.cc"],
    deps = [
        ":main",
        ":rounds",
        "//envs",
        "//envs:collector",
        "//envs:registry",
        "//envs/batched:batched_env",
        "//envs/mujoco",
        "//third_party/benchmark",
    ],
)

tandem_library(
    name = "rounds",
    deps = [
        "//base/process:heap",
        "//distributed:distributed_collector",
        "//distributed/setup:shard_env",
        "//modules:model",
        "//modules:weights",
        "//third_party/abseil",
        "//third_party/benchmark",
    ],
)

tandem_binary(
    name = "upload",
    srcs = ["upload.cc"],
    tags = ["gpu"],
    deps = [
        ":main",
        "//distributed/device:devices",
        "//distributed/learner:upload",
        "//third_party/benchmark",
        "//third_party/libtorch",
    ],
)

tandem_binary(
    name = "split_cartpole",
    srcs = ["split_cartpole.cc"],
    deps = [
        "//cli:main",
        "//envs:env",
        "//envs:registry",
        "//envs/classic:cartpole",
    ],
)

tandem_binary(
    name = "device_costs",
    testonly = True,
    srcs = ["device_costs.cc"],
    data = ["//configs"],
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//base:init",
        "//base:status",
        "//examples:camera",
        "//tests/support/device:counting_device",
        "//third_party/abseil",
        "//third_party/nlohmann_json",
        "//trainers/config:config_file",
        "//trainers/config:new_defaults",
        "//trainers/run:train",
    ],
)

tandem_binary(
    name = "pixels",
    srcs = ["pixels.cc"],
    deps = [
        "//base:deadline",
        "//base:status",
        "//base/process:heap",
        "//distributed/wire:packing",
        "//tensordict:files",
        "//tensordict/encoding:codec",
        "//third_party/abseil",
        "//third_party/libtorch",
        "//trainers/checkpoint:checkpoint_writer",
    ],
)

tandem_binary(
    name = "wide_cartpole",
    srcs = ["wide_cartpole.cc"],
    deps = [
        "//cli:main",
        "//envs:registry",
        "//envs/classic:cartpole",
    ],
)
