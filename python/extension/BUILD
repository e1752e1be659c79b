load("//tools/bazel:rules.bzl", "tandem_binary", "tandem_library")
load("//tools/bazel:units.bzl", "unit_sources")

SOURCES = glob(["*.cc"])

tandem_library(
    name = "sources",
    srcs = [],
    hdrs = glob(["*.h"]),
    textual_hdrs = SOURCES,
    deps = [
        "//accelerator:captured_step",
        "//accelerator:precision",
        "//base:args",
        "//base:deadline",
        "//base:host",
        "//base:status",
        "//base:streams",
        "//cli:command_line",
        "//distributed:distributed_collector",
        "//distributed/actor:shard_env",
        "//distributed/collective:group",
        "//envs:acting_weights",
        "//envs:exported_policy",
        "//envs:hosted_envs",
        "//envs:step_layout",
        "//envs/agents:agent_specs",
        "//envs/gym:space_kinds",
        "//envs/transforms:running_norm",
        "//kernels:switch",
        "//modules:exploration",
        "//modules:model",
        "//modules:module",
        "//modules:policies",
        "//modules:weights",
        "//modules/core:global_generator",
        "//modules/core:info_log",
        "//modules/core:module_specs",
        "//modules/core:module_tensors",
        "//modules/core:step_through",
        "//modules/models:actions",
        "//modules/models:inputs",
        "//modules/operations:mlp_operation",
        "//objectives:value_estimators",
        "//objectives/core:passes",
        "//specs:composite",
        "//specs:env_specs",
        "//tensordict:container",
        "//tensordict:files",
        "//tensordict/core:restore",
        "//tensordict/layout",
        "//third_party/abseil",
        "//third_party/libtorch",
        "//trainers:algorithm",
        "//trainers:learners",
        "//trainers/config:config_file",
        "//trainers/config:new_defaults",
        "//trainers/config:settings",
        "//trainers/records:run_folder",
        "//trainers/records:run_log",
        "//trainers/run:stop_signal",
        "//trainers/run:train",
        "//trainers/trained:use_run",
    ],
)

unit_sources(
    name = "main.unit",
    srcs = SOURCES,
)

# Both link the objects of the program. Python takes the one whose name fits it best.
[tandem_binary(
    name = "_core.%s.so" % abi,
    srcs = [
        ":main.unit",
        "//cli:commit",
    ],
    additional_linker_inputs = ["exports.map"],
    linkopts = ["-Wl,--version-script=$(location exports.map)"],
    linkshared = True,
    torch_nn = True,
    visibility = ["//:__pkg__"],
    deps = [
        ":sources",
        "//cli:robots",
        "//trainers",
        "@%s//:nanobind" % repository,
    ],
) for abi, repository in {
    "abi3": "tandem_nanobind",
    "cpython-311-x86_64-linux-gnu": "tandem_nanobind_oldest",
}.items()]
