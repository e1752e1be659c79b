load(":layers.bzl", "layer_groups")

layer_groups(name = "layers")
