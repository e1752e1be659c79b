load("//tools/bazel:rules.bzl", "tandem_library", "tandem_units")

tandem_library(
    name = "casts",
    implementation_deps = [
        ":keyed",
        "//tensordict:shape_ops",
    ],
    deps = [
        ":transform_keys",
        "//modules:transform",
    ],
)

tandem_library(
    name = "history",
    implementation_deps = [
        ":keyed",
        "//envs/core:step_layout",
        "//envs/core:step_slots",
        "//modules/core:module_specs",
        "//specs:step_keys",
        "//third_party/libtorch",
    ],
    deps = [
        ":transform_keys",
        "//modules:transform",
    ],
)

tandem_library(
    name = "images",
    implementation_deps = [
        ":keyed",
        "//tensordict/layout",
        "//third_party/libtorch",
    ],
    deps = [
        ":transform_keys",
        "//modules:transform",
    ],
)

tandem_library(
    name = "keyed",
    implementation_deps = [
        "//envs/core:warnings",
        "//third_party/libtorch",
    ],
    deps = [
        ":stage",
        ":transform_keys",
        "//modules:transform",
        "//specs:env_specs",
    ],
)

tandem_library(
    name = "primer",
    implementation_deps = [
        ":keyed",
        ":transformed_env",
        "//modules/core:module_specs",
        "//specs:step_keys",
        "//tensordict/layout",
        "//third_party/libtorch",
    ],
    deps = [
        "//envs:env",
        "//modules:model",
        "//modules:module",
        "//modules:transform",
        "//specs:composite",
    ],
)

tandem_library(
    name = "running_norm",
    implementation_deps = [
        ":keyed",
        ":leaves",
        ":renormalizer",
        "//accelerator:host_values",
        "//envs/core:step_layout",
        "//envs/core:step_slots",
        "//kernels:arrays",
        "//specs:step_keys",
        "//tensordict/core:same_layout",
        "//tensordict/layout",
        "//third_party/libtorch",
    ],
    deps = [
        ":transform_keys",
        "//modules:transform",
    ],
)

tandem_library(
    name = "scaling",
    implementation_deps = [
        ":keyed",
        "//accelerator:host_values",
        "//tensordict/layout:numbers",
    ],
    deps = [
        ":transform_keys",
        "//modules:transform",
    ],
)

tandem_library(
    name = "stepping",
    implementation_deps = [
        ":keyed",
        "//envs/core:info_log",
        "//envs/core:step_layout",
        "//envs/core:step_slots",
        "//specs:step_keys",
        "//tensordict/layout:direct_copy",
        "//tensordict/layout:numbers",
        "//third_party/libtorch",
    ],
    deps = [
        "//modules:transform",
    ],
)

tandem_library(
    name = "structure",
    implementation_deps = [
        ":keyed",
        "//modules/core:module_specs",
        "//specs:step_keys",
        "//third_party/libtorch",
    ],
    deps = [
        ":transform_keys",
        "//modules:transform",
    ],
)

tandem_library(
    name = "transform_keys",
    deps = ["//tensordict:key"],
)

tandem_library(
    name = "transform_registry",
    implementation_deps = [
        ":casts",
        ":history",
        ":images",
        ":keyed",
        ":leaves",
        ":primer",
        ":running_norm",
        ":scaling",
        ":stepping",
        ":structure",
        "//base:registry",
        "//base:status",
        "//base:text",
        "//tensordict/encoding:stored_form",
        "//tensordict/layout",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
    deps = [
        "//base:args",
        "//base:at_startup",
        "//modules:transform",
    ],
)

tandem_library(
    name = "transformed_env",
    implementation_deps = [
        ":general_stages",
        ":leaves",
        "//envs/core:step_layout",
        "//modules/core:composition",
        "//third_party/libtorch",
    ],
    deps = [
        "//envs:env",
        "//modules:transform",
    ],
)

tandem_library(
    name = "general_stages",
    implementation_deps = [
        "//envs/core:step_layout",
        "//envs/core:step_slots",
        "//modules/core:step_view",
        "//specs:step_keys",
        "//tensordict/layout",
        "//tensordict/layout:direct_copy",
        "//third_party/libtorch",
    ],
    deps = [
        ":stage",
        "//envs:env",
    ],
)

tandem_library(
    name = "stage",
    implementation_deps = [
        "//envs/core:step_slots",
    ],
    deps = [
        "//modules:module",
        "//modules:transform",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "renormalizer",
    deps = ["//modules:transform"],
)

tandem_library(
    name = "leaves",
    implementation_deps = [
        ":casts",
        "//modules/core:composition",
    ],
    deps = [
        ":stage",
        "//modules:transform",
    ],
)

tandem_units()
