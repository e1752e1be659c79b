"""Compiles the sources of a folder as one translation unit.

Most of the time that a file takes goes into libtorch's and the standard library's templates, which a
unit instantiates and optimises once. A library in such a folder is therefore only its headers. Its
sources go into the folder's :units, and what links it depends on the package's :objects.
"""

load(":layers.bzl", "FOLDERS", "PACKAGES")

# Highway includes a kernel's file once for each instruction set, MuJoCo is optional, and the tests
# link the program with another commit.
_FILE_BY_FILE = ["cli", "envs/mujoco", "kernels"]

# These public targets bring their objects themselves.
_COMPLETE = ["//" + package for package in PACKAGES] + ["//modules/func"]

_PREAMBLE = """\
#ifndef __clang__
// gcc takes an included source for a header, where an anonymous namespace would be a mistake.
#pragma GCC diagnostic ignored "-Wsubobject-linkage"
#endif
"""

def has_units(folder):
    return folder.partition("/")[0] in PACKAGES and folder not in _FILE_BY_FILE

def objects_behind(deps):
    """The targets with the code of these libraries."""
    folders = [dep[2:].partition(":")[0] for dep in deps if dep.startswith("//") and dep not in _COMPLETE]
    return {"//%s:objects" % folder.partition("/")[0]: None for folder in folders if has_units(folder)}.keys()

def parts_of_objects(package):
    """The units of a package's folders, and the objects of the packages below it."""
    folders = [package] + [package + "/" + folder for folder in FOLDERS.get(package, {})]
    below = ["//%s:objects" % name for name in PACKAGES[package] if has_units(name)]
    return ["//%s:units" % folder for folder in folders if has_units(folder)] + below

def _path(file):
    """From the root of Tandem's repository, which is the include path that it has as a dependency."""
    return file.owner.package + "/" + file.owner.name

def _unit_sources(ctx):
    prefixes = tuple([prefix for prefix in ctx.var.get("tandem_apart", "").split(",") if prefix])
    apart = [file for file in ctx.files.srcs if _path(file).startswith(prefixes)]
    unit = ctx.actions.declare_file(ctx.label.name + ".cc")
    includes = ['#include "%s"\n' % _path(file) for file in ctx.files.srcs if file not in apart]
    ctx.actions.write(unit, _PREAMBLE + "".join(includes))
    return DefaultInfo(files = depset(apart + ([unit] if includes else [])))

unit_sources = rule(
    implementation = _unit_sources,
    doc = "NAME.cc, which includes the sources, and beside it those that --define=tandem_apart names.",
    attrs = {"srcs": attr.label_list(allow_files = [".cc"])},
)

# Puts each file's anonymous namespace inside one that is named after the file.
_JOIN_TESTS = r"""for file in $(SRCS); do
  echo "#line 1 \"$$file\""
  sed -e "s/^namespace {$$/namespace $$(basename $$file .cc) { &/" -e 's,^}  // namespace$$,} &,' $$file
done > $@"""

def unit_of_tests(name, srcs):
    """Joins files of tests into NAME.cc, in which their private names stay apart. Returns its name."""
    native.genrule(name = name, testonly = True, srcs = srcs, outs = [name + ".cc"], cmd = _JOIN_TESTS)
    return name + ".cc"
