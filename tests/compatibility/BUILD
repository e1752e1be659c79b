load("//tools/bazel:rules.bzl", "tandem_library", "tandem_test")

package(default_testonly = True)

exports_files(
    glob(["*.tar.gz"]),
    visibility = ["//tests/python:__pkg__"],
)

tandem_library(
    name = "fixtures",
    data = glob(["*.tar.gz"]),
    deps = [
        "//tests/support:files",
        "//tests/support:process",
        "//third_party/abseil",
    ],
)

tandem_test(
    name = "fixtures_test",
    size = "medium",
    deps = [
        ":fixtures",
        "//envs",
        "//envs:exported_policy",
        "//tensordict:files",
        "//tensordict:indexing",
        "//tensordict:value_ops",
        "//tests/cli:tandem_program",
        "//third_party/abseil",
        "//third_party/libtorch",
        "//third_party/nlohmann_json",
    ],
)
