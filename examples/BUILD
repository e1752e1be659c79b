load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools/bazel:rules.bzl", "COPTS", "tandem_binary")

package(default_visibility = ["//tests/examples:__pkg__"])

tandem_binary(
    name = "custom_env",
    srcs = ["custom_env.cc"],
    deps = [
        "//cli:main",
        "//envs",
    ],
)

tandem_binary(
    name = "own_loop",
    srcs = ["own_loop.cc"],
    torch_nn = True,
    deps = [
        "//distributed",
        "//objectives",
    ],
)

tandem_binary(
    name = "ensemble",
    srcs = ["ensemble.cc"],
    torch_nn = True,
    deps = [
        "//modules",
        "//objectives",
    ],
)

tandem_binary(
    name = "per_sample_gradients",
    srcs = ["per_sample_gradients.cc"],
    torch_nn = True,
    deps = ["//modules"],
)

tandem_binary(
    name = "recurrent_policy",
    srcs = ["recurrent_policy.cc"],
    torch_nn = True,
    deps = [
        "//envs",
        "//objectives",
    ],
)

tandem_binary(
    name = "custom_algorithm",
    srcs = ["custom_algorithm.cc"],
    torch_nn = True,
    deps = [
        "//cli:main",
        "//trainers",
    ],
)

tandem_binary(
    name = "exported_policy",
    srcs = ["exported_policy.cc"],
    deps = ["//envs"],
)

cc_library(
    name = "camera",
    srcs = ["camera.cc"],
    copts = COPTS,
    visibility = [
        "//benchmarks:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = ["//envs"],
    # It registers itself, and nothing refers to it.
    alwayslink = True,
)

tandem_binary(
    name = "camera_env",
    deps = [
        ":camera",
        "//cli:main",
    ],
)

exports_files(glob([
    "*.py",
    "*.yaml",
]))

filegroup(
    name = "python_scripts",
    srcs = ["onnx_policy.py"] + glob(["python/*.py"]),
    visibility = ["//tests:__subpackages__"],
)
