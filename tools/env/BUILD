filegroup(
    name = "env",
    srcs = ["conda_env.sh"] + glob(["*.txt"]),
    visibility = ["//tests:__subpackages__"],
)
