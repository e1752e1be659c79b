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
        ":slices",
        "//tensordict/layout:plain_tensor",
    ],
    deps = [
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "optimizer",
    implementation_deps = [
        ":device_descent",
        ":explained_variance",
        ":parameter_groups",
        "//tensordict:key_ops",
        "//tensordict/layout:plain_tensor",
        "//third_party/libtorch",
    ],
    deps = [
        ":algorithm",
        "//base:args",
        "//objectives:adam",
        "//objectives:schedule",
    ],
)

tandem_library(
    name = "parameter_groups",
    implementation_deps = [
        "//base:arg_lists",
        "//base:text",
        "//tensordict/core:holds",
        "//third_party/abseil",
    ],
    deps = [
        ":algorithm",
        "//base:args",
        "//objectives:adam",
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
        "//trainers/update:experience",
        "//trainers/update:gradient_step",
        "//trainers/update:minibatches",
        "//trainers/update:policy_checks",
        "//trainers/update:q_policy",
        "//trainers/update:value_norm",
    ],
)

tandem_library(
    name = "device_descent",
    implementation_deps = [
        "//accelerator:transfer",
        "//tensordict/layout:numbers",
        "//third_party/libtorch",
    ],
    deps = [
        ":learners",
        "//accelerator:captured_step",
        "//objectives:adam",
    ],
)

tandem_library(
    name = "idle_threads",
    linkopts = ["-ldl"],
)

tandem_library(
    name = "slices",
    implementation_deps = [
        ":idle_threads",
        "//accelerator:generators",
        "//base:deadline",
        "//base:status",
        "//distributed/collective:sums",
        "//modules/core:global_generator",
        "//third_party/abseil",
    ],
    deps = [
        "//distributed/collective:group",
        "//distributed/collective:meanwhile",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "explained_variance",
    deps = [
        ":learners",
        "//tensordict:container",
    ],
)

tandem_units()
