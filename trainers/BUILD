load("//tools/bazel:rules.bzl", "tandem_library")

tandem_library(
    name = "algorithm",
    deps = [
        "//base:args",
        "//base:registry",
        "//base:rng",
        "//modules:model",
        "//tensordict:container",
    ],
)

tandem_library(
    name = "config_file",
    deps = [
        "//base:args",
        "//base:status",
        "//base:text",
        "//third_party/abseil",
        "//third_party/yaml_cpp",
    ],
)

tandem_library(
    name = "optimizer_config",
    deps = [
        "//base:args",
        "//objectives:adam",
        "//objectives:schedule",
    ],
)

tandem_library(
    name = "ppo",
    hdrs = [],
    deps = [
        ":algorithm",
        ":optimizer_config",
        "//base:at_startup",
        "//modules:sequential",
        "//objectives:adam",
        "//objectives:gae",
        "//objectives:ppo_loss",
        "//tensordict:shape_ops",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
    alwayslink = True,
)

tandem_library(
    name = "progress",
    deps = [
        "//base:text",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "run_folder",
    deps = [
        "//base:status",
        "//base:text",
        "//third_party/abseil",
        "//third_party/nlohmann_json",
    ],
)

tandem_library(
    name = "run_log",
    deps = [
        ":algorithm",
        ":progress",
        ":run_folder",
        ":settings",
        "//base:status",
        "//distributed:actor_options",
        "//envs:episode_tracker",
        "//envs:evaluate",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "settings",
    deps = [
        ":algorithm",
        "//base:args",
        "//distributed:actor_options",
        "//distributed:job",
        "//distributed/net:address",
        "//envs:evaluate",
        "//envs:registry",
        "//envs/batched:batched_env",
        "//envs/gym:gym_env",
        "//envs/transforms:transform_registry",
        "//modules:model",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "train",
    deps = [
        ":algorithm",
        ":config_file",
        ":run_log",
        ":settings",
        ":weights_digest",
        "//base:args",
        "//base:deadline",
        "//base:heap",
        "//base:status",
        "//base:streams",
        "//distributed:distributed_collector",
        "//distributed:shard_runner",
        "//envs:episode_tracker",
        "//envs:evaluate",
        "//envs/transforms:primer",
        "//kernels:switch",
        "//modules:global_generator",
        "//modules:weights",
        "//tensordict:files",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "weights_digest",
    deps = [
        "//tensordict:container",
        "//third_party/abseil",
        "//third_party/openssl",
    ],
)

tandem_library(
    name = "record_rollout",
    deps = [
        ":config_file",
        ":run_folder",
        "//base:args",
        "//base:memory",
        "//base:status",
        "//base:text",
        "//distributed:shard_runner",
        "//envs:collector",
        "//envs/transforms:primer",
        "//modules:model",
        "//tensordict:codec",
        "//tensordict:files",
        "//tensordict:shape_ops",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)
