load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")

cc_library(
    name = "doors",
    srcs = ["doors.cc"],
    deps = ["@tandem//envs"],
    # It registers itself, and nothing refers to it.
    alwayslink = True,
)

cc_binary(
    name = "trainer",
    deps = [
        ":doors",
        "@tandem//cli:main",
    ],
)
