load("//tools/bazel:rules.bzl", "tandem_library", "tandem_package", "tandem_units")

tandem_library(
    name = "algorithm",
    implementation_deps = [
        "//base:registry",
    ],
    deps = [
        ":learners",
        "//base:args",
        "//base:at_startup",
        "//base:rng",
        "//modules:model",
        "//tensordict:container",
    ],
)

tandem_library(
    name = "learners",
    implementation_deps = [
        "//tensordict/layout:plain_tensor",
        "//trainers/core:slices",
    ],
    deps = [
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "optimizer",
    implementation_deps = [
        "//tensordict:key_ops",
        "//tensordict/layout:plain_tensor",
        "//third_party/libtorch",
        "//trainers/core:device_descent",
        "//trainers/core:explained_variance",
        "//trainers/core:parameter_groups",
    ],
    deps = [
        ":algorithm",
        "//base:args",
        "//objectives:adam",
        "//objectives:schedule",
    ],
)

# What users depend on, for an algorithm of their own.
tandem_package(
    name = "trainers",
    objects = [
        ":units",
        "//trainers/update:units",
    ],
    deps = [
        ":algorithm",
        ":learners",
        ":optimizer",
        "//distributed",
        "//objectives",
        "//replay",
        "//trainers/update:batches",
        "//trainers/update:gradient_step",
        "//trainers/update:minibatches",
        "//trainers/update:policy_checks",
        "//trainers/update:q_policy",
        "//trainers/update:replay_batches",
        "//trainers/update:value_norm",
    ],
)

tandem_units()
