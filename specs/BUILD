load("//tools/bazel:rules.bzl", "tandem_library", "tandem_package")

tandem_library(
    name = "composite",
    deps = [
        ":spec",
        "//base:rng",
        "//base:text",
        "//tensordict:container",
        "//tensordict:key",
        "//tensordict:layout",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "env_specs",
    deps = [
        ":composite",
        ":spec",
        "//tensordict:layout",
    ],
)

tandem_library(
    name = "spec",
    deps = [
        "//base:rng",
        "//tensordict:layout",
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
        "//base",
        "//tensordict",
    ],
)
