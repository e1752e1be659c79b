load("@rules_shell//shell:sh_test.bzl", "sh_test")

sh_test(
    name = "bazelw_test",
    size = "small",
    srcs = ["bazelw_test.sh"],
    data = [
        "cases.sh",
        "//:bazelw",
        "//tools/env",
    ],
)

sh_test(
    name = "locate_libtorch_test",
    size = "small",
    srcs = ["locate_libtorch_test.sh"],
    data = [
        "cases.sh",
        "//third_party/libtorch:locate.sh",
    ],
)
