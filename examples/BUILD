load("//tools/bazel:rules.bzl", "tandem_binary")

package(default_visibility = ["//tests/examples:__pkg__"])

tandem_binary(
    name = "corridor",
    srcs = ["corridor.cc"],
    deps = [
        "//cli:main",
        "//envs",
    ],
)

tandem_binary(
    name = "own_loop",
    srcs = ["own_loop.cc"],
    deps = [
        "//distributed",
        "//objectives",
    ],
)

tandem_binary(
    name = "ensemble",
    srcs = ["ensemble.cc"],
    deps = [
        "//modules",
        "//objectives",
    ],
)

tandem_binary(
    name = "per_sample_gradients",
    srcs = ["per_sample_gradients.cc"],
    deps = ["//modules"],
)

tandem_binary(
    name = "recurrent_policy",
    srcs = ["recurrent_policy.cc"],
    deps = [
        "//envs",
        "//objectives",
    ],
)
