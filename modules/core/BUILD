load("//tools/bazel:rules.bzl", "tandem_library", "tandem_units")

tandem_library(
    name = "global_generator",
    implementation_deps = [
        "//third_party/libtorch",
    ],
    deps = [
        "//base:rng",
    ],
)

tandem_library(
    name = "module_clone",
    hdrs = [],
    implementation_deps = [
        ":global_generator",
        ":module_tensors",
        ":network",
        "//modules:module",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "module_print",
    hdrs = [],
    implementation_deps = [
        ":network",
        "//modules:module",
        "//third_party/abseil",
    ],
)

tandem_library(
    name = "module_specs",
    implementation_deps = [
        ":global_generator",
        ":module_tensors",
        "//modules/func:layer",
        "//specs:step_keys",
    ],
    deps = [
        "//base:rng",
        "//modules:module",
        "//specs:composite",
        "//specs:spec",
    ],
)

tandem_library(
    name = "module_tensors",
    implementation_deps = [
        ":network",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
    deps = ["//modules:module"],
)

tandem_library(
    name = "network",
    implementation_deps = [
        ":torch_members",
        "//third_party/abseil",
    ],
    torch_nn = True,
    deps = [
        "//modules:members",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "step_through",
    implementation_deps = [
        "//specs:step_keys",
        "//tensordict:shape_ops",
        "//tensordict/layout",
    ],
    deps = [
        "//modules:module",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "step_view",
    deps = [
        "//tensordict:container",
        "//tensordict/layout:plain_tensor",
    ],
)

tandem_library(
    name = "torch_members",
    implementation_deps = ["//third_party/libtorch"],
    torch_nn = True,
    deps = ["//modules:members"],
)

tandem_library(
    name = "action_form",
    implementation_deps = [
        "//accelerator:host_values",
        "//tensordict/layout",
        "//tensordict/layout:numbers",
        "//third_party/libtorch",
    ],
    deps = [
        "//modules:distributions",
        "//specs:spec",
    ],
)

tandem_library(
    name = "samplers",
    implementation_deps = [
        "//specs:step_keys",
    ],
    deps = [
        "//modules:module",
    ],
)

tandem_library(
    name = "composition",
    deps = [
        "//modules:transform",
    ],
)

tandem_library(
    name = "cudnn_layer",
    implementation_deps = [
        ":scan",
    ],
    deps = [
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "scan",
    deps = [
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "module_parts",
    deps = [
        "//modules:members",
        "//specs:composite",
    ],
)

tandem_units()
