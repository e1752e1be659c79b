"""The C++ rules with Tandem's include prefix, warnings and visibility."""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")
load(":layers.bzl", "layer_visibility")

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

_WITHOUT_LIBTORCH = ["base", "distributed/net", "kernels"]

def _precompiled(name):
    """The flags and the dependencies that give the calling package a precompiled header."""
    if native.package_name().removeprefix("tests/") in _WITHOUT_LIBTORCH:
        return struct(copts = [], deps = [])
    header = Label("//tools/bazel/precompiled:" + name)
    wanted = Label("//tools/bazel:precompile")
    path = [header.workspace_root, header.package, name + ".h"]
    flags = ["-Winvalid-pch", "-include", "/".join(["$(GENDIR)"] + [part for part in path if part])]
    return struct(
        copts = select({wanted: flags, "//conditions:default": []}),
        deps = select({wanted: [header], "//conditions:default": []}),
    )

def tandem_library(name, public = False, srcs = None, hdrs = None, copts = [], deps = [], **kwargs):
    """A library whose headers are included as "tandem/PACKAGE/FILE.h".

    Args:
      name: the target's name.
      public: whether users may depend on it. What is public stays supported.
      srcs: by default NAME.cc, if there is one.
      hdrs: by default NAME.h.
      copts: added to the project's own.
      deps: as for cc_library.
      **kwargs: passed to cc_library.
    """
    precompiled = _precompiled("libraries")
    cc_library(
        name = name,
        srcs = native.glob([name + ".cc"], allow_empty = True) if srcs == None else srcs,
        hdrs = [name + ".h"] if hdrs == None else hdrs,
        copts = COPTS + copts + precompiled.copts,
        deps = deps + precompiled.deps,
        include_prefix = "tandem/" + native.package_name(),
        strip_include_prefix = "/" + native.package_name(),
        visibility = layer_visibility(public),
        **kwargs
    )

def tandem_package(name, deps):
    """A package's one public target. docs/compatibility.md lists its headers."""
    cc_library(name = name, deps = deps, visibility = layer_visibility(public = True))

def tandem_binary(name, **kwargs):
    """A program built with the project's warnings."""
    cc_binary(name = name, copts = COPTS, **kwargs)

def tandem_test(name, srcs = None, deps = [], size = "small", **kwargs):
    """A GoogleTest program, by default from NAME.cc, whose `main` calls tandem::Init."""
    precompiled = _precompiled("tests")
    cc_test(
        name = name,
        srcs = srcs or [name + ".cc"],
        copts = TEST_COPTS + precompiled.copts,
        size = size,
        # Every run of a property test tries the same cases.
        env = {"RC_PARAMS": "seed=1 max_success=300"},
        deps = deps + ["//tests/support:main", "//third_party/googletest"] + precompiled.deps,
        **kwargs
    )
