"""Which package may depend on which, as visibility groups."""

# Each package with the ones directly below it. Skipping down a level is allowed.
_BELOW = {
    "base": [],
    "cli": ["trainers"],
    "distributed": ["envs"],
    "envs": ["modules"],
    "kernels": ["base"],
    "modules": ["kernels", "specs"],
    "objectives": ["modules"],
    "replay": ["modules"],
    "specs": ["tensordict"],
    "tensordict": ["base"],
    "trainers": ["distributed", "objectives", "replay"],
}

def _may_use(user):
    reached = {user: True}
    for _ in _BELOW:
        reached.update({below: True for package in reached for below in _BELOW[package]})
    return reached

def layer_groups(name):
    """Declares PACKAGE_public and PACKAGE_internal for every package.

    Public targets are visible to everyone but the packages that the graph forbids. Internal ones
    are visible only to the packages that it allows, and to the tests and benchmarks.

    Args:
      name: unused; Bazel's tools expect a macro to have one.
    """
    _ = name  # @unused
    for package in _BELOW:
        allowed = [user for user in _BELOW if package in _may_use(user)]
        native.package_group(
            name = package + "_public",
            packages = ["public"] + ["-//%s/..." % user for user in _BELOW if user not in allowed],
        )
        native.package_group(
            name = package + "_internal",
            packages = ["//%s/..." % user for user in allowed + ["benchmarks", "tests"]],
        )

def layer_visibility(public):
    """Chooses the visibility of a target in the calling package.

    Args:
      public: whether users may depend on the target.

    Returns:
      A value for its `visibility`.
    """
    package = native.package_name().split("/")[0]
    if package not in _BELOW:
        return ["//%s:__subpackages__" % package]
    return ["//tools/bazel:%s_%s" % (package, "public" if public else "internal")]
