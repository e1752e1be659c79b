load("@rules_cc//cc:defs.bzl", "cc_binary")

cc_binary(
    name = "trainer",
    srcs = ["dial.cc"],
    deps = [
        "@tandem//cli:main",
        "@tandem//envs",
    ],
)
