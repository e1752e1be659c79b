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
    srcs = [
        "distributions.cc",
        "tanh_normal.cc",
    ],
    deps = [
        "//base:rng",
        "//modules/func:layer",
        "//tensordict:plain_tensor",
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
        ":mlp_layers",
        ":module",
        ":parallel",
        ":step_view",
        "//kernels:dense",
        "//kernels:mlp",
        "//kernels:switch",
        "//modules/func:layer",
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
        ":mlp_layers",
        ":network",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "built_in_models",
    hdrs = [],
    deps = [
        ":concatenate",
        ":encoder",
        ":exploration",
        ":mlp",
        ":model",
        ":policies",
        ":q_values",
        ":recurrent",
        ":wrap",
        "//specs:composite",
    ],
    alwayslink = True,
)

tandem_library(
    name = "model",
    deps = [
        ":global_generator",
        ":lazy",
        ":module",
        ":sequential",
        "//base:args",
        "//base:at_startup",
        "//base:registry",
        "//base:rng",
        "//specs:env_specs",
    ],
)

tandem_library(
    name = "module",
    srcs = [
        "module.cc",
        "module_clone.cc",
        "module_print.cc",
        "module_specs.cc",
        "module_tensors.cc",
    ],
    hdrs = [
        "module.h",
        "module_specs.h",
        "module_tensors.h",
    ],
    deps = [
        ":context",
        ":distributions",
        ":global_generator",
        ":network",
        ":step_view",
        "//base:rng",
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
    name = "parallel",
    deps = ["//third_party/libtorch"],
)

tandem_library(
    name = "policies",
    deps = [
        ":module",
        ":stock",
        ":stock_steps",
        ":wrap",
        "//kernels:normal",
        "//specs:composite",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "sequential",
    deps = [
        ":module",
        ":stock",
    ],
)

tandem_library(
    name = "step_view",
    deps = ["//tensordict:container"],
)

tandem_library(
    name = "transform",
    hdrs = [
        "in_place.h",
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
        "//tensordict:restore",
        "//tensordict:same_layout",
        "//tensordict:value_ops",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "wrap",
    deps = [
        ":fused_mlp",
        ":lazy",
        ":mlp",
        ":module",
        ":network",
        ":stages",
        ":step_through",
        ":stock_steps",
    ],
)

tandem_library(
    name = "network",
    srcs = [
        "network.cc",
        "stock_members.cc",
    ],
    hdrs = [
        "members.h",
        "network.h",
        "stock_members.h",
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
        "//tensordict:layout",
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
        "//tensordict:layout",
    ],
)

tandem_library(
    name = "exploration",
    deps = [
        ":distributions",
        ":module",
        ":step_view",
        ":wrapper",
        "//specs:composite",
        "//tensordict:layout",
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
        "//tensordict:layout",
        "//tensordict:shape_ops",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "lazy",
    deps = [
        ":global_generator",
        ":module",
        "//base:rng",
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
        ":stock",
        ":wrap",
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
        "//tensordict:layout",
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

tandem_library(
    name = "encoder",
    deps = [
        ":concatenate",
        ":conv_net",
        ":module",
        ":sequential",
        ":wrap",
        "//base:args",
        "//base:text",
        "//specs:composite",
        "//specs:env_specs",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "step_through",
    deps = [
        ":module",
        "//tensordict:layout",
        "//tensordict:shape_ops",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "concatenate",
    deps = [
        ":module",
        ":stock",
        ":wrap",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "stages",
    deps = [
        ":fused_mlp",
        ":mlp",
        ":module",
        ":stock",
        "//kernels:normal",
        "//tensordict:plain_tensor",
    ],
)

tandem_library(
    name = "stock_steps",
    deps = [
        ":module",
        ":stages",
        ":step_view",
        "//kernels:action_values",
        "//kernels:categorical",
        "//kernels:normal",
        "//kernels:switch",
        "//tensordict:plain_tensor",
    ],
)

tandem_library(
    name = "stock",
    deps = [":module"],
)

tandem_library(
    name = "mlp_layers",
    deps = [
        "//kernels:activation",
        "//third_party/libtorch",
    ],
)

# What users depend on.
tandem_package(
    name = "modules",
    deps = [
        ":built_in_models",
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
        "//specs",
    ],
)
