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

sh_test(
    name = "python_test",
    size = "small",
    srcs = ["//tests/support:run_pytest.sh"],
    args = ["$(rootpath @tandem_python//:python)"],
    data = glob(["*.py"]) + [
        "//tools/python:checks",
        "@tandem_python//:python",
    ],
)
