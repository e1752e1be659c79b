load("//tools/bazel:rules.bzl", "tandem_library", "tandem_package")

tandem_library(
    name = "adam",
    deps = [
        "//kernels:adam",
        "//kernels:switch",
        "//modules/core:flat_parameters",
        "//tensordict:container",
        "//tensordict/core:restore",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "ppo_loss",
    deps = [
        ":keys",
        "//modules:module",
        "//objectives/core:actor_critic_terms",
        "//objectives/core:columns",
        "//objectives/core:passes",
        "//tensordict:container",
        "//third_party/libtorch",
    ],
)

tandem_library(name = "schedule")

tandem_library(
    name = "dqn_loss",
    deps = [
        ":keys",
        "//modules:module",
        "//objectives/core:columns",
        "//objectives/core:passes",
        "//tensordict:container",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "impala_loss",
    deps = [
        ":value_estimators",
        "//modules:module",
        "//objectives/core:actor_critic_terms",
        "//objectives/core:columns",
        "//objectives/core:passes",
        "//objectives/core:traces",
        "//tensordict:container",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "keys",
    deps = ["//tensordict:key"],
)

tandem_library(
    name = "sac_loss",
    deps = [
        ":keys",
        "//modules:module",
        "//objectives/core:columns",
        "//objectives/core:passes",
        "//tensordict:container",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "target_network",
    deps = [
        "//kernels:arrays",
        "//kernels:switch",
        "//modules:module",
        "//modules:weights",
        "//tensordict/layout:plain_tensor",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "value_estimators",
    deps = [
        ":keys",
        "//modules:module",
        "//objectives/core:columns",
        "//objectives/core:passes",
        "//objectives/core:traces",
        "//tensordict:container",
        "//third_party/libtorch",
    ],
)

# What users depend on.
tandem_package(
    name = "objectives",
    deps = [
        ":adam",
        ":dqn_loss",
        ":impala_loss",
        ":keys",
        ":ppo_loss",
        ":sac_loss",
        ":schedule",
        ":target_network",
        ":value_estimators",
        "//modules",
    ],
)
