load("//tools/bazel:rules.bzl", "tandem_library", "tandem_package")

tandem_library(
    name = "context",
    deps = [
        "//base:rng",
        "//modules/core:global_generator",
    ],
)

tandem_library(
    name = "distributions",
    srcs = [
        "distributions.cc",
        "tanh_normal.cc",
    ],
    deps = [
        "//base:rng",
        "//modules/func:layer",
        "//tensordict/layout:plain_tensor",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "mlp",
    deps = [
        ":network",
        "//modules/plan:fused_mlp",
        "//modules/plan:mlp_layers",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "model",
    deps = [
        ":lazy",
        ":module",
        ":sequential",
        "//base:args",
        "//base:at_startup",
        "//base:registry",
        "//base:rng",
        "//modules/core:global_generator",
        "//specs:env_specs",
    ],
)

tandem_library(
    name = "module",
    srcs = [
        "//modules/core:module_clone.cc",
        "//modules/core:module_print.cc",
        "//modules/core:module_specs.cc",
        "//modules/core:module_tensors.cc",
        "module.cc",
    ],
    hdrs = [
        "//modules/core:module_specs.h",
        "//modules/core:module_tensors.h",
        "module.h",
    ],
    deps = [
        ":context",
        ":distributions",
        ":network",
        "//base:rng",
        "//modules/core:global_generator",
        "//modules/core:step_view",
        "//modules/func:layer",
        "//specs:composite",
        "//specs:spec",
        "//tensordict:container",
        "//tensordict:key",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "policies",
    deps = [
        ":module",
        ":wrap",
        "//kernels:normal",
        "//modules/plan:stock",
        "//modules/plan:stock_steps",
        "//specs:composite",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "sequential",
    deps = [
        ":module",
        "//modules/plan:stock",
    ],
)

tandem_library(
    name = "transform",
    hdrs = [
        "//modules/core:in_place.h",
        "transform.h",
    ],
    deps = [
        ":context",
        "//specs:env_specs",
        "//tensordict:container",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "weights",
    deps = [
        ":module",
        "//tensordict:container",
        "//tensordict:join",
        "//tensordict:value_ops",
        "//tensordict/core:restore",
        "//tensordict/core:same_layout",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "wrap",
    deps = [
        ":lazy",
        ":mlp",
        ":module",
        ":network",
        "//modules/core:step_through",
        "//modules/plan:fused_mlp",
        "//modules/plan:stages",
        "//modules/plan:stock_steps",
    ],
)

tandem_library(
    name = "network",
    srcs = [
        "//modules/core:network.cc",
        "//modules/core:torch_members.cc",
    ],
    hdrs = [
        "//modules/core:network.h",
        "//modules/core:torch_members.h",
        "members.h",
    ],
    deps = [
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "conv_net",
    deps = [
        ":mlp",
        ":network",
        "//tensordict/layout",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "ensemble",
    deps = [
        ":functional",
        ":lazy",
        ":module",
        ":weights",
        "//tensordict/layout",
    ],
)

tandem_library(
    name = "exploration",
    deps = [
        ":distributions",
        ":module",
        ":wrapper",
        "//modules/core:step_view",
        "//specs:composite",
        "//tensordict/layout",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "functional",
    deps = [
        ":lazy",
        ":module",
        ":wrapper",
        "//modules/func:vmap",
        "//tensordict:shape_ops",
        "//tensordict/layout",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "lazy",
    deps = [
        ":module",
        "//base:rng",
        "//modules/core:global_generator",
        "//modules/func:layer",
        "//specs:composite",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "q_values",
    deps = [
        ":distributions",
        ":module",
        ":wrap",
        "//modules/plan:stock",
        "//specs:spec",
    ],
)

tandem_library(
    name = "recurrent",
    deps = [
        ":lazy",
        ":module",
        "//modules/func:cells",
        "//specs:spec",
        "//tensordict:key",
        "//tensordict/layout",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "wrapper",
    deps = [":module"],
)

tandem_library(
    name = "transform_module",
    deps = [
        ":module",
        ":transform",
    ],
)

# What users depend on.
tandem_package(
    name = "modules",
    deps = [
        ":context",
        ":conv_net",
        ":distributions",
        ":ensemble",
        ":exploration",
        ":functional",
        ":lazy",
        ":mlp",
        ":model",
        ":module",
        ":network",
        ":policies",
        ":q_values",
        ":recurrent",
        ":sequential",
        ":transform",
        ":transform_module",
        ":weights",
        ":wrap",
        ":wrapper",
        "//kernels:switch",
        "//modules/func",
        "//modules/models:built_in_models",
        "//specs",
    ],
)
