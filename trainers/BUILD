load("//tools/bazel:rules.bzl", "tandem_library", "tandem_package")

tandem_library(
    name = "algorithm",
    deps = [
        ":learners",
        "//base:args",
        "//base:at_startup",
        "//base:registry",
        "//base:rng",
        "//modules:model",
        "//modules:module",
        "//tensordict:container",
    ],
)

tandem_library(
    name = "learners",
    deps = [
        "//base:deadline",
        "//base:status",
        "//distributed/collective:group",
        "//tensordict/layout:plain_tensor",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "optimizer",
    deps = [
        ":algorithm",
        "//base:args",
        "//objectives:adam",
        "//objectives:schedule",
        "//objectives/core:loss_pass",
    ],
)

# What users depend on, for an algorithm of their own.
tandem_package(
    name = "trainers",
    deps = [
        ":algorithm",
        ":learners",
        ":optimizer",
        "//distributed",
        "//objectives",
        "//replay",
    ],
)
