"""Which package and which folder may depend on which, as visibility groups."""

# Each package with the ones directly below it. Skipping down a level is allowed.
PACKAGES = {
    "accelerator": ["tensordict"],
    "base": [],
    "cli": ["trainers"],
    "distributed": ["envs"],
    "envs": ["modules"],
    "kernels": ["base"],
    "modules": ["kernels", "specs"],
    "objectives": ["modules"],
    "python": ["cli"],
    "replay": ["modules"],
    "specs": ["accelerator"],
    "tensordict": ["base"],
    "trainers": ["distributed", "objectives", "replay"],
}

# The same for the subfolders of a package. Its top folder has the public headers, which all of them
# may use, and the sources of those, which may use all of them.
FOLDERS = {
    "base": {
        "files": [],
        "process": ["files"],
    },
    "distributed": {
        "actor": ["collective", "setup"],
        "collective": ["wire"],
        "device": [],
        "learner": ["actor"],
        "net": [],
        "setup": ["wire"],
        "wire": ["device", "net"],
    },
    "envs": {
        "agents": ["transforms"],
        "batched": ["core"],
        "classic": [],
        "core": [],
        "device": ["core"],
        "export": ["transforms"],
        "games": [],
        "gym": ["agents"],
        "mujoco": [],
        "rollouts": ["device"],
        "transforms": ["core"],
    },
    "modules": {
        "core": ["func"],
        "func": [],
        "fused": ["func"],
        "models": ["operations"],
        "operations": ["plan"],
        "plan": ["core", "fused"],
    },
    "objectives": {
        "core": [],
        "heads": ["core"],
    },
    "python": {
        "extension": [],
    },
    "tensordict": {
        "core": ["layout"],
        "encoding": ["core"],
        "files": ["encoding"],
        "layout": [],
    },
    "trainers": {
        "algorithms": ["update"],
        "checkpoint": ["config"],
        "config": [],
        "core": [],
        "doctor": ["run"],
        "interim": ["trained"],
        "onnx": [],
        "records": ["config"],
        "replica": ["config", "core"],
        "run": ["interim", "replica"],
        "sweep": ["run"],
        "trained": ["checkpoint", "onnx", "records"],
        "update": ["core"],
    },
}

def _may_use(graph, user, used):
    reached = {user: True}
    for _ in graph:
        reached.update({below: True for name in reached for below in graph[name]})
    return used in reached

def _group(folder, kind):
    return folder.replace("/", "_") + "_" + kind

def layer_groups(name):
    """Declares the groups that layer_visibility chooses from.

    Public targets are visible to everyone but the packages that the graph forbids. Internal ones
    are visible only to the packages and folders that it allows, and to the tests and benchmarks.

    Args:
      name: unused; Bazel's tools expect a macro to have one.
    """
    _ = name  # @unused
    for package in PACKAGES:
        allowed = [user for user in PACKAGES if _may_use(PACKAGES, user, package)]
        users = {
            "internal": ["//%s/..." % user for user in allowed + ["benchmarks", "tests"]],
            "public": ["public"] + ["-//%s/..." % user for user in PACKAGES if user not in allowed],
        }
        folders = FOLDERS.get(package, {})
        for kind, packages in users.items():
            native.package_group(name = _group(package, kind), packages = packages)
            for folder in folders:
                barred = [user for user in folders if not _may_use(folders, user, folder)]
                native.package_group(
                    name = _group(package + "/" + folder, kind),
                    packages = packages + ["-//%s/%s" % (package, user) for user in barred],
                )

def layer_visibility(public):
    """Chooses the visibility of a target in the calling folder.

    Args:
      public: whether users may depend on the target.

    Returns:
      A value for its `visibility`.
    """
    package, _, folder = native.package_name().partition("/")
    if package not in PACKAGES:
        return ["//%s:__subpackages__" % package]
    if folder and folder not in FOLDERS.get(package, {}):
        fail("add %s to FOLDERS in tools/bazel/layers.bzl" % native.package_name())
    return ["//tools/bazel:" + _group(native.package_name(), "public" if public else "internal")]
