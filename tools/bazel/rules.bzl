"""The C++ rules with Tandem's include prefix, warnings and visibility."""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")
load(":layers.bzl", "PACKAGES", "layer_visibility")
load(":units.bzl", "has_units", "objects_behind", "parts_of_objects", "unit_of_tests", "unit_sources")

COPTS = [
    "-std=c++20",
    "-Wall",
    "-Wextra",
    "-Wshadow",
    "-Wnon-virtual-dtor",
    # Options are passed as designated initialisers, which name only what they change.
    "-Wno-missing-field-initializers",
    # Makes libtorch's headers include single operators instead of all 3,000.
    "-DAT_PER_OPERATOR_HEADERS",
]

# Optimising GoogleTest's macros takes longer than running them.
TEST_COPTS = COPTS + ["-O0"]

_IN_UNIT = "in_unit="
_WITHOUT_LIBTORCH = ["base", "base/files", "base/process", "distributed/net", "kernels"]

def _precompiled(name, torch_nn):
    """The flags and the dependencies that give the calling package a precompiled header."""
    if native.package_name().removeprefix("tests/") in _WITHOUT_LIBTORCH:
        return struct(copts = [], deps = [])
    name += "_nn" if torch_nn else ""
    header = Label("//tools/bazel/precompiled:" + name)
    wanted = Label("//tools/bazel:precompile")
    path = [header.workspace_root, header.package, name + ".h"]
    flags = ["-Winvalid-pch", "-include", "/".join(["$(GENDIR)"] + [part for part in path if part])]
    return struct(
        copts = select({wanted: flags, "//conditions:default": []}),
        deps = select({wanted: [header], "//conditions:default": []}),
    )

def _own_defines():
    """Marks the library's registrations, as base/at_startup.h describes."""
    return ["TANDEM_INTERNAL_BUILT_IN"] if native.package_name().partition("/")[0] in PACKAGES else []

def tandem_library(
        name,
        public = False,
        srcs = None,
        hdrs = None,
        deps = [],
        implementation_deps = [],
        torch_nn = False,
        **kwargs):
    """A library whose headers are included as "tandem/PACKAGE/FILE.h".

    Args:
      name: the target's name.
      public: whether users may depend on it. What is public stays supported.
      srcs: by default NAME.cc, if there is one.
      hdrs: by default NAME.h.
      deps: as for cc_library.
      implementation_deps: what only the sources need. In a folder with units, these may in turn
        depend on this library.
      torch_nn: whether the sources reach torch/nn/module.h. Those get a larger precompiled header,
        and a unit apart from the rest of their folder.
      **kwargs: passed to cc_library.
    """
    srcs = native.glob([name + ".cc"], allow_empty = True) if srcs == None else srcs
    headers = dict(
        name = name,
        hdrs = [name + ".h"] if hdrs == None else hdrs,
        include_prefix = "tandem/" + native.package_name(),
        strip_include_prefix = "/" + native.package_name(),
        visibility = layer_visibility(public),
        **kwargs
    )
    if not has_units(native.package_name()):
        precompiled = _precompiled("libraries", torch_nn)
        defines = headers.pop("local_defines", []) + _own_defines()
        cc_library(
            srcs = srcs,
            linkstatic = True,
            copts = COPTS + precompiled.copts,
            local_defines = defines,
            deps = deps + objects_behind(deps + implementation_deps),
            implementation_deps = implementation_deps + precompiled.deps,
            **headers
        )
        return
    for ignored in ("alwayslink", "copts", "local_defines"):
        if ignored in kwargs:
            fail("%s has no effect on %s, whose sources are compiled in a unit" % (ignored, name))
    cc_library(deps = deps, **headers)
    if srcs:
        cc_library(
            name = name + ".sources",
            tags = [_IN_UNIT + ("torch_nn" if torch_nn else "main")],
            textual_hdrs = srcs,
            deps = [name] + implementation_deps,
        )

def tandem_units(name = "units"):
    """Compiles the sources of the libraries above it. It ends the BUILD file of a folder with units.

    Args:
      name: the target with all of the folder's code.
    """
    members = {}
    for library in native.existing_rules().values():
        for tag in library["tags"]:
            if tag.startswith(_IN_UNIT):
                members.setdefault(tag.removeprefix(_IN_UNIT) + ".unit", []).append(library)
    for unit, libraries in members.items():
        precompiled = _precompiled("libraries", torch_nn = unit == "torch_nn.unit")
        unit_sources(
            name = unit,
            srcs = [source for library in libraries for source in library["textual_hdrs"]],
        )
        cc_library(
            name = unit + ".object",
            srcs = [unit],
            linkstatic = True,
            copts = COPTS + precompiled.copts,
            local_defines = _own_defines(),
            implementation_deps = [library["name"] for library in libraries] + precompiled.deps,
            # Folders refer to each other both ways, and nothing refers to what registers itself.
            alwayslink = True,
        )
    visibility = layer_visibility(public = False)
    cc_library(name = name, deps = [unit + ".object" for unit in members], visibility = visibility)
    if "/" not in native.package_name():
        parts = parts_of_objects(native.package_name())
        cc_library(name = "objects", deps = parts, visibility = visibility)

def tandem_package(name, deps, objects = [":objects"]):
    """A package's one public target. docs/compatibility.md lists its headers."""
    cc_library(name = name, deps = deps + objects, visibility = layer_visibility(public = True))

def tandem_binary(name, deps, torch_nn = False, **kwargs):
    """A program built with the project's warnings."""
    precompiled = _precompiled("libraries", torch_nn)
    cc_binary(
        name = name,
        copts = COPTS + precompiled.copts,
        deps = deps + objects_behind(deps) + precompiled.deps,
        **kwargs
    )

def tandem_test(name, srcs = None, deps = [], size = "small", torch_nn = False, **kwargs):
    """A GoogleTest program whose `main` calls tandem::Init.

    Args:
      name: the target's name.
      srcs: by default NAME.cc. Several NAME_test.cc are compiled as one unit.
      deps: as for cc_test.
      size: as for cc_test.
      torch_nn: as for tandem_library.
      **kwargs: passed to cc_test.
    """
    srcs = srcs or [name + ".cc"]
    if len(srcs) > 1 and all([source.endswith("_test.cc") for source in srcs]):
        srcs = [unit_of_tests(name + ".unit", srcs)]
    precompiled = _precompiled("tests", torch_nn)
    cc_test(
        name = name,
        srcs = srcs,
        copts = TEST_COPTS + precompiled.copts,
        size = size,
        # Every run of a property test tries the same cases.
        env = {"RC_PARAMS": "seed=1 max_success=300"},
        deps = deps + objects_behind(deps) + ["//tests/support:main", "//third_party/googletest"] + precompiled.deps,
        **kwargs
    )
