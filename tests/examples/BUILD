load("//tools/bazel:rules.bzl", "tandem_test")

tandem_test(
    name = "examples_test",
    size = "medium",
    data = [
        "//examples:camera_env",
        "//examples:camera_env.yaml",
        "//examples:custom_env",
        "//examples:custom_env.yaml",
        "//examples:ensemble",
        "//examples:own_loop",
        "//examples:per_sample_gradients",
        "//examples:recurrent_policy",
    ],
    deps = [
        "//tests/support:files",
        "//tests/support:process",
        "//third_party/nlohmann_json",
    ],
)
