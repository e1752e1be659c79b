load(":layers.bzl", "layer_groups")

layer_groups(name = "layers")

config_setting(
    name = "asan",
    values = {"platform_suffix": "asan"},
    visibility = ["//tests:__subpackages__"],
)

# Set in .bazelrc, so a build that depends on Tandem goes without.
config_setting(
    name = "precompile",
    define_values = {"tandem_precompile": "true"},
    visibility = ["//:__subpackages__"],
)
