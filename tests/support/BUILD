load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools/bazel:rules.bzl", "COPTS", "tandem_library", "tandem_test")

package(default_testonly = True)

tandem_library(
    name = "faulty_env",
    hdrs = [],
    deps = ["//envs:registry"],
    alwayslink = True,
)

tandem_library(
    name = "main",
    hdrs = [],
    deps = [
        "//base:init",
        "//third_party/googletest",
    ],
)

tandem_library(
    name = "mock_envs",
    deps = [
        "//base:args",
        "//envs:env",
        "//envs:plain_env",
        "//envs:registry",
        "//third_party/libtorch",
    ],
    alwayslink = True,
)

tandem_library(
    name = "expect",
    deps = [
        "//third_party/abseil",
        "//third_party/googletest",
    ],
)

tandem_library(
    name = "files",
    deps = [
        "//base:deadline",
        "//third_party/googletest",
    ],
)

tandem_library(
    name = "tensors",
    deps = [
        "//tensordict:container",
        "//third_party/googletest",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "tensors_test",
    deps = [":tensors"],
)

tandem_library(
    name = "kernel_paths",
    deps = [
        "//kernels:switch",
        "//third_party/abseil",
        "//third_party/googletest",
        "//third_party/highway",
    ],
)

tandem_library(
    name = "loopback_client",
    deps = [
        ":files",
        "//third_party/googletest",
    ],
)

tandem_library(
    name = "process",
    deps = [
        ":files",
        "//third_party/abseil",
        "//third_party/googletest",
    ],
)

tandem_library(
    name = "property",
    deps = [
        "//third_party/googletest",
        "//third_party/rapidcheck",
    ],
)

tandem_library(
    name = "mock_models",
    hdrs = [],
    torch_nn = True,
    deps = [
        "//modules:conv_net",
        "//modules:mlp",
        "//modules:model",
        "//modules:policies",
        "//modules:recurrent",
        "//modules:sequential",
        "//modules:wrap",
        "//third_party/libtorch",
    ],
    alwayslink = True,
)

tandem_library(
    name = "cue_env",
    hdrs = [],
    deps = [
        "//envs:env",
        "//envs:registry",
        "//third_party/libtorch",
    ],
    alwayslink = True,
)

tandem_library(
    name = "mock_games",
    hdrs = [],
    deps = ["//envs:registry"],
    alwayslink = True,
)

tandem_library(
    name = "gadget",
    hdrs = [],
    deps = [
        "//envs:env",
        "//envs:registry",
        "//envs/core:step_layout",
        "//envs/transforms:casts",
        "//envs/transforms:transformed_env",
        "//third_party/libtorch",
    ],
    alwayslink = True,
)

tandem_library(
    name = "frames",
    deps = [
        "//base:status",
        "//distributed/net:frame",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "ranks",
    deps = ["//distributed/collective:group"],
)

tandem_library(
    name = "sample_messages",
    deps = [
        ":tensors",
        "//distributed/wire:messages",
    ],
)

tandem_library(
    name = "operator_count",
    deps = ["//third_party/libtorch"],
)

exports_files(
    ["run_pytest.sh"],
    visibility = ["//tests:__subpackages__"],
)

# --config=asan links this into every program, since the tests start others.
cc_library(
    name = "leak_suppressions",
    testonly = False,
    srcs = ["leak_suppressions.cc"],
    copts = COPTS,
    linkopts = ["-Wl,--export-dynamic-symbol=__lsan_default_*"],
    visibility = ["//visibility:public"],
    alwayslink = True,
)

tandem_library(
    name = "model_cases",
    torch_nn = True,
    deps = [
        ":tensors",
        "//modules:mlp",
        "//modules:model",
        "//modules:policies",
        "//modules:recurrent",
        "//modules:sequential",
        "//modules:wrap",
        "//modules/core:global_generator",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "stacked_steps",
    deps = [
        "//tensordict:container",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "quick_process",
    hdrs = [],
    alwayslink = True,
)
