load("//tools/bazel:rules.bzl", "tandem_library", "tandem_package", "tandem_units")

tandem_library(
    name = "bounds",
    implementation_deps = ["//tensordict/layout"],
    deps = ["//third_party/libtorch"],
)

tandem_library(
    name = "composite",
    srcs = [
        "composite.cc",
        "composite_members.cc",
        "rearrange.cc",
        "spec_ops.cc",
    ],
    hdrs = [
        "composite.h",
        "rearrange.h",
        "spec_ops.h",
    ],
    implementation_deps = [
        "//base:text",
        "//tensordict/core:selection",
        "//tensordict/core:traverse",
        "//tensordict/layout",
        "//tensordict/layout:regroup",
        "//tensordict/layout:views",
    ],
    deps = [
        ":spec",
        "//base:rng",
        "//tensordict:container",
        "//tensordict:key",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "env_specs",
    implementation_deps = [
        "//tensordict/layout",
    ],
    deps = [
        ":composite",
        ":spec",
    ],
)

tandem_library(
    name = "spec",
    srcs = [
        "members.cc",
        "spec.cc",
    ],
    hdrs = [
        "spec.h",
        "spec_parts.h",
    ],
    implementation_deps = [
        ":bounds",
        "//accelerator:host_values",
        "//tensordict/layout",
        "//tensordict/layout:numbers",
    ],
    deps = [
        "//base:rng",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "spec_json",
    implementation_deps = [
        ":bounds",
        "//base:status",
        "//base:text",
        "//tensordict/encoding:json",
        "//tensordict/encoding:stored_form",
        "//tensordict/layout",
        "//third_party/libtorch",
    ],
    deps = [
        ":composite",
        ":spec",
        "//third_party/abseil",
    ],
)

# What users depend on.
tandem_package(
    name = "specs",
    deps = [
        ":composite",
        ":env_specs",
        ":spec",
        ":spec_json",
        "//base",
        "//tensordict",
    ],
)

tandem_library(
    name = "step_keys",
    deps = ["//tensordict:key"],
)

tandem_units()
