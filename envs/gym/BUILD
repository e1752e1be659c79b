load("//tools/bazel:rules.bzl", "tandem_library", "tandem_units")

# The worker as a string literal, so that it ships inside the program.
genrule(
    name = "worker_text",
    srcs = ["worker.py"],
    outs = ["worker.inc"],
    cmd = "(printf 'R\"python('; cat $<; echo ')python\"') >$@",
)

tandem_library(
    name = "gym_env",
    implementation_deps = [
        "//base:bytes",
        "//base:child_link",
        "//base:status",
        "//base:text",
        "//envs:step_layout",
        "//envs/transforms:keyed",
        "//modules/core:step_view",
        "//specs:spec",
        "//tensordict/encoding:stored_form",
        "//third_party/abseil",
        "//third_party/libtorch",
        "//third_party/nlohmann_json",
    ],
    textual_hdrs = ["worker.inc"],
    deps = [
        "//base:args",
        "//envs:env",
    ],
)

tandem_units()
