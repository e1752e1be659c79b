load("//tools/bazel:rules.bzl", "tandem_library", "tandem_package")

tandem_library(
    name = "context",
    deps = [
        ":global_generator",
        "//base:rng",
    ],
)

tandem_library(
    name = "distributions",
    deps = [
        "//base:rng",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "flat_parameters",
    deps = [
        "//base:bytes",
        "//tensordict:container",
        "//tensordict:layout",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "fused_mlp",
    deps = [
        ":module",
        ":parallel",
        ":step_view",
        "//kernels:activation",
        "//kernels:mlp",
        "//kernels:switch",
        "//tensordict:plain_tensor",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "global_generator",
    deps = [
        "//base:rng",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "mlp",
    deps = [
        ":fused_mlp",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "mlp_model",
    hdrs = [],
    deps = [
        ":mlp",
        ":model",
        ":policies",
        ":sequential",
        ":wrap",
    ],
    alwayslink = True,
)

tandem_library(
    name = "model",
    deps = [
        ":global_generator",
        ":module",
        "//base:args",
        "//base:at_startup",
        "//base:registry",
        "//base:rng",
        "//specs:env_specs",
    ],
)

tandem_library(
    name = "module",
    deps = [
        ":context",
        ":distributions",
        ":step_view",
        "//tensordict:container",
        "//tensordict:key",
    ],
)

tandem_library(
    name = "parallel",
    deps = ["//third_party/libtorch"],
)

tandem_library(
    name = "policies",
    deps = [
        ":module",
        ":step_view",
        "//kernels:categorical",
        "//kernels:switch",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "sequential",
    deps = [":module"],
)

tandem_library(
    name = "step_view",
    deps = ["//tensordict:container"],
)

tandem_library(
    name = "transform",
    deps = [
        ":context",
        "//specs:env_specs",
        "//tensordict:container",
    ],
)

tandem_library(
    name = "weights",
    deps = [
        ":module",
        "//tensordict:container",
        "//tensordict:same_layout",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "wrap",
    deps = [
        ":fused_mlp",
        ":mlp",
        ":module",
        "//third_party/abseil",
    ],
)

# What users depend on.
tandem_package(
    name = "modules",
    deps = [
        ":context",
        ":distributions",
        ":mlp",
        ":mlp_model",
        ":model",
        ":module",
        ":policies",
        ":sequential",
        ":transform",
        ":weights",
        ":wrap",
        "//kernels:switch",
        "//specs",
    ],
)
