load("//tools/bazel:rules.bzl", "tandem_library")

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
    deps = [
        "//objectives:keys",
        "//tensordict:container",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "passes",
    deps = [
        ":columns",
        "//kernels:switch",
        "//modules:module",
        "//modules/plan:stages",
        "//tensordict:shape_ops",
        "//tensordict/layout:direct_copy",
        "//tensordict/layout:plain_tensor",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "traces",
    deps = [
        ":columns",
        "//objectives:keys",
        "//tensordict:container",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "loss_pass",
    deps = [
        "//tensordict:container",
        "//third_party/libtorch",
    ],
)
