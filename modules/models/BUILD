load("//tools/bazel:rules.bzl", "tandem_library", "tandem_units")

tandem_library(
    name = "built_in_models",
    hdrs = [],
    implementation_deps = [
        ":actions",
        ":combinations",
        ":layers",
        ":model_options",
        ":sides",
        "//modules:exploration",
        "//modules:model",
        "//modules:q_values",
        "//modules:recurrent",
        "//third_party/abseil",
    ],
    torch_nn = True,
)

tandem_library(
    name = "inputs",
    implementation_deps = [
        "//base:text",
        "//specs:composite",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
    deps = [
        "//base:args",
        "//specs:env_specs",
    ],
)

tandem_library(
    name = "encoder",
    implementation_deps = [
        ":inputs",
        ":layers",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
    torch_nn = True,
    deps = [
        ":image_encoder",
        ":model_options",
        "//base:args",
        "//modules:module",
        "//specs:env_specs",
    ],
)

tandem_library(
    name = "sides",
    implementation_deps = [
        "//modules:mlp",
        "//modules:wrap",
    ],
    torch_nn = True,
    deps = [
        ":encoder",
        ":layers",
        ":model_options",
        "//base:args",
        "//specs:env_specs",
    ],
)

tandem_library(
    name = "model_options",
    implementation_deps = [
        "//base:arg_lists",
        "//third_party/abseil",
    ],
    torch_nn = True,
    deps = [
        "//base:args",
        "//modules:conv_net",
        "//modules:mlp",
    ],
)

tandem_library(
    name = "layers",
    implementation_deps = [
        "//accelerator:host_values",
        "//modules:sequential",
        "//modules/operations:columns",
        "//tensordict/layout",
        "//third_party/libtorch",
    ],
    deps = [
        "//modules:module",
    ],
)

tandem_library(
    name = "image_encoder",
    implementation_deps = [
        "//modules/plan:lowering",
        "//tensordict/layout",
        "//tensordict/layout:numbers",
        "//third_party/libtorch",
    ],
    torch_nn = True,
    deps = [
        ":model_options",
        "//modules:conv_net",
        "//modules:module",
        "//specs:spec",
    ],
)

tandem_library(
    name = "actions",
    implementation_deps = [
        ":encoder",
        "//accelerator:host_values",
        "//base:args",
        "//modules:exploration",
        "//modules:policies",
        "//modules/operations:bounded_actions",
        "//specs:composite",
        "//tensordict/layout",
        "//tensordict/layout:numbers",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
    torch_nn = True,
    deps = [
        ":layers",
        "//modules/core:action_form",
        "//specs:env_specs",
    ],
)

tandem_library(
    name = "model_ids",
)

tandem_library(
    name = "observation_encoder",
    hdrs = [],
    implementation_deps = [
        ":sides",
        "//modules:observation_encoder",
    ],
)

tandem_library(
    name = "combinations",
    implementation_deps = [
        ":actions",
        "//accelerator:host_values",
        "//base:args",
        "//modules:exploration",
        "//modules:q_values",
        "//tensordict/layout",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
    deps = [
        ":layers",
        "//specs:env_specs",
    ],
)

tandem_units()
