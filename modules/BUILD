load("//tools/bazel:rules.bzl", "tandem_library", "tandem_package", "tandem_units")

tandem_library(
    name = "context",
    implementation_deps = ["//modules/core:global_generator"],
    deps = ["//base:rng"],
)

tandem_library(
    name = "conv_net",
    implementation_deps = [
        "//modules/fused:conv_node",
        "//tensordict/layout",
    ],
    torch_nn = True,
    deps = [
        ":members",
        ":mlp",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "distributions",
    srcs = [
        "distributions.cc",
        "tanh_normal.cc",
    ],
    implementation_deps = [
        "//accelerator:host_values",
        "//modules/func:layer",
        "//tensordict/layout:plain_tensor",
    ],
    deps = [
        "//base:rng",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "ensemble",
    implementation_deps = [
        ":functional",
        ":lazy",
        ":weights",
        "//modules/core:module_specs",
        "//tensordict/layout",
    ],
    deps = [":module"],
)

tandem_library(
    name = "exploration",
    implementation_deps = [
        ":distributions",
        "//accelerator:host_values",
        "//modules/core:module_specs",
        "//modules/core:samplers",
        "//modules/operations:action_values",
        "//modules/operations:bounded_actions",
        "//modules/operations:columns",
        "//specs:step_keys",
        "//tensordict/layout",
        "//third_party/libtorch",
    ],
    deps = [
        ":module",
        ":wrapper",
        "//specs:composite",
    ],
)

tandem_library(
    name = "functional",
    implementation_deps = [
        ":lazy",
        "//modules/core:module_tensors",
        "//tensordict:shape_ops",
        "//tensordict/layout",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
    deps = [
        ":module",
        ":wrapper",
        "//modules/func:vmap",
    ],
)

tandem_library(
    name = "lazy",
    implementation_deps = [
        "//modules/core:global_generator",
        "//modules/core:module_specs",
        "//modules/core:module_tensors",
        "//modules/func:layer",
        "//specs:step_keys",
    ],
    deps = [
        ":module",
        "//base:rng",
        "//specs:composite",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "members",
    deps = ["//third_party/libtorch"],
)

tandem_library(
    name = "mlp",
    implementation_deps = [
        "//modules/fused:mlp_node",
    ],
    torch_nn = True,
    deps = [
        ":members",
        "//modules/fused:mlp_layers",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "model",
    implementation_deps = [
        ":lazy",
        ":sequential",
        "//base:registry",
        "//modules/core:global_generator",
    ],
    deps = [
        ":module",
        "//base:args",
        "//base:at_startup",
        "//base:rng",
        "//specs:env_specs",
    ],
)

tandem_library(
    name = "module",
    implementation_deps = [
        "//accelerator:precision",
        "//modules/core:module_specs",
        "//specs:step_keys",
        "//third_party/libtorch",
    ],
    deps = [
        ":context",
        ":distributions",
        ":members",
        "//modules/core:module_parts",
        "//specs:composite",
        "//tensordict:container",
        "//tensordict:key",
    ],
)

tandem_library(
    name = "policies",
    implementation_deps = [
        ":wrap",
        "//kernels:normal",
        "//modules/core:action_form",
        "//modules/core:module_specs",
        "//modules/operations:normal",
        "//modules/operations:sampler_hooks",
        "//third_party/libtorch",
    ],
    deps = [
        ":module",
        "//specs:composite",
    ],
)

tandem_library(
    name = "q_values",
    implementation_deps = [
        ":distributions",
        ":wrap",
        "//modules/operations:action_values",
        "//modules/operations:columns",
        "//specs:spec",
    ],
    deps = [
        ":module",
    ],
)

tandem_library(
    name = "recurrent",
    implementation_deps = [
        ":lazy",
        "//kernels:switch",
        "//modules/core:cudnn_layer",
        "//modules/func:cells",
        "//modules/func:tree",
        "//modules/operations:recurrent_operation",
        "//specs:spec",
        "//specs:step_keys",
        "//tensordict/layout",
        "//tensordict/layout:plain_tensor",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
    deps = [
        ":module",
        "//tensordict:key",
    ],
)

tandem_library(
    name = "sequential",
    implementation_deps = [
        "//modules/core:module_specs",
        "//modules/core:samplers",
        "//modules/operations:columns",
        "//specs:step_keys",
    ],
    deps = [
        ":module",
    ],
)

tandem_library(
    name = "transform",
    implementation_deps = [
        "//modules/core:composition",
    ],
    deps = [
        ":context",
        "//specs:env_specs",
        "//tensordict:container",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "transform_module",
    deps = [
        ":module",
        ":transform",
    ],
)

tandem_library(
    name = "weights",
    implementation_deps = [
        "//tensordict:join",
        "//tensordict:value_ops",
        "//tensordict/core:restore",
        "//tensordict/core:same_layout",
        "//third_party/libtorch",
    ],
    deps = [
        ":module",
        "//tensordict:container",
    ],
)

tandem_library(
    name = "wrap",
    implementation_deps = [
        ":lazy",
        ":mlp",
        "//modules/core:step_through",
        "//modules/operations:mlp_operation",
    ],
    torch_nn = True,
    deps = [
        ":members",
        ":module",
    ],
)

tandem_library(
    name = "wrapper",
    implementation_deps = [
        "//specs:step_keys",
    ],
    deps = [":module"],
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
        ":members",
        ":mlp",
        ":model",
        ":module",
        ":observation_encoder",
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

tandem_library(
    name = "observation_encoder",
    deps = [
        ":module",
        "//base:args",
        "//specs:env_specs",
    ],
)

tandem_units()
