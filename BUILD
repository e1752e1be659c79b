exports_files(
    ["bazelw"],
    visibility = ["//tests:__subpackages__"],
)
