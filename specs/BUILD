load("//tools/bazel:rules.bzl", "tandem_library", "tandem_package")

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
    deps = [
        ":spec",
        "//base:rng",
        "//base:text",
        "//tensordict:container",
        "//tensordict:key",
        "//tensordict/core:selection",
        "//tensordict/layout",
        "//tensordict/layout:regroup",
        "//tensordict/layout:views",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "env_specs",
    deps = [
        ":composite",
        ":spec",
        "//tensordict/layout",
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
    deps = [
        ":bounds",
        "//base:rng",
        "//tensordict/layout",
        "//tensordict/layout:numbers",
        "//third_party/libtorch",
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
    name = "bounds",
    deps = [
        "//tensordict/layout",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "spec_json",
    deps = [
        ":bounds",
        ":composite",
        ":spec",
        "//base:status",
        "//base:text",
        "//tensordict/encoding:json",
        "//tensordict/encoding:stored_form",
        "//tensordict/layout",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)
