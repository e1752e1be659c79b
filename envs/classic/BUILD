load("//tools/bazel:rules.bzl", "tandem_library")

tandem_library(
    name = "cartpole",
    deps = [
        "//envs:plain_env",
        "//envs:registry",
        "//third_party/libtorch",
    ],
    alwayslink = True,
)

tandem_library(
    name = "pendulum",
    deps = [
        "//envs:plain_env",
        "//envs:registry",
        "//third_party/libtorch",
    ],
    alwayslink = True,
)

tandem_library(
    name = "acrobot",
    hdrs = [],
    deps = [
        "//envs:registry",
        "//third_party/libtorch",
    ],
    alwayslink = True,
)

tandem_library(
    name = "mountain_car",
    hdrs = [],
    deps = [
        "//envs:registry",
        "//third_party/libtorch",
    ],
    alwayslink = True,
)
