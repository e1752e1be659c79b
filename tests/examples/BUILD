load("//tools/bazel:rules.bzl", "tandem_test")

tandem_test(
    name = "examples_test",
    size = "medium",
    data = [
        "//cli:tandem",
        "//configs",
        "//examples:camera_env",
        "//examples:camera_env.yaml",
        "//examples:custom_algorithm",
        "//examples:custom_algorithm.yaml",
        "//examples:custom_env",
        "//examples:custom_env.yaml",
        "//examples:ensemble",
        "//examples:exported_policy",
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
