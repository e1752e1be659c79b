load("//tools/bazel:rules.bzl", "tandem_binary")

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
