load("@rules_shell//shell:sh_test.bzl", "sh_test")

sh_test(
    name = "bazelw_test",
    size = "small",
    srcs = ["bazelw_test.sh"],
    data = [
        "//:bazelw",
        "//tools/env",
    ],
)
