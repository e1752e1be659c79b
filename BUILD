exports_files(
    ["bazelw"],
    visibility = ["//tests:__subpackages__"],
)

# A test keeps it in step with the code.
exports_files(
    ["docs/config.md"],
    visibility = ["//tests:__subpackages__"],
)
