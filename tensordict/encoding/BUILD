load("//tools/bazel:rules.bzl", "tandem_library")

tandem_library(
    name = "codec",
    deps = [
        ":stored_form",
        "//base:bytes",
        "//tensordict:container",
        "//tensordict:non_tensor",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "json",
    deps = [
        ":stored_form",
        "//base:text",
        "//third_party/abseil",
        "//third_party/libtorch",
        "//third_party/nlohmann_json",
    ],
)

tandem_library(
    name = "stored_form",
    deps = [
        "//base:text",
        "//tensordict/layout",
        "//third_party/libtorch",
    ],
)
