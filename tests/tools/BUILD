sh_test(
    name = "bazelw_test",
    size = "small",
    srcs = ["bazelw_test.sh"],
    data = [
        "//:bazelw",
        "//tools/env",
    ],
)
