load("//tools/bazel:rules.bzl", "tandem_library")

# The worker as a string literal, so that it ships inside the program.
genrule(
    name = "worker_text",
    srcs = ["worker.py"],
    outs = ["worker.inc"],
    cmd = "(printf 'R\"python('; cat $<; echo ')python\"') >$@",
)

tandem_library(
    name = "gym_env",
    textual_hdrs = ["worker.inc"],
    deps = [
        "//base:args",
        "//base:bytes",
        "//base:child_link",
        "//base:status",
        "//base:text",
        "//envs:env",
        "//envs:step_layout",
        "//envs/transforms:keyed",
        "//modules/core:step_view",
        "//specs:spec",
        "//tensordict/encoding:stored_form",
        "//third_party/abseil",
        "//third_party/libtorch",
        "//third_party/nlohmann_json",
    ],
)
