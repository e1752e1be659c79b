filegroup(
    name = "configs",
    srcs = glob(["**/*.yaml"]),
    visibility = ["//tests:__subpackages__"],
)
