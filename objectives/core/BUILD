load("//tools/bazel:rules.bzl", "tandem_library", "tandem_units")

tandem_library(
    name = "actor_critic_terms",
    deps = [
        "//modules:distributions",
        "//tensordict:container",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "columns",
    implementation_deps = ["//third_party/libtorch"],
    deps = [
        "//objectives:keys",
        "//tensordict:container",
    ],
)

tandem_library(
    name = "loss_pass",
    deps = [
        "//tensordict:container",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "passes",
    implementation_deps = [
        ":columns",
        "//kernels:switch",
        "//modules/core:module_specs",
        "//modules/plan:stages",
        "//tensordict:shape_ops",
        "//tensordict/layout:direct_copy",
        "//tensordict/layout:plain_tensor",
        "//third_party/libtorch",
    ],
    deps = ["//modules:module"],
)

tandem_library(
    name = "traces",
    implementation_deps = [
        ":columns",
        "//third_party/libtorch",
    ],
    deps = [
        "//objectives:keys",
        "//tensordict:container",
    ],
)

tandem_units()
