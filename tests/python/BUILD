load("@rules_shell//shell:sh_test.bzl", "sh_test")
load("@tandem_libtorch//:origin.bzl", "IS_DEFAULT_LIBTORCH")

package(default_testonly = True)

constraint_setting(name = "python")

# No platform has this, so Bazel reports a test that needs it as skipped. The tests' Python has the
# default libtorch's torch, and tools/check_wheel tests a wheel for any other.
constraint_value(
    name = "python_with_this_libtorch",
    constraint_setting = ":python",
)

# The files test_NAME.py that have a target of their own, so that two run side by side.
_PROCESSES = [
    "examples",
    "fleet",
    "workflow",
]

[sh_test(
    name = name,
    size = "large",
    srcs = ["//tests/support:run_pytest.sh"],
    args = ["$(rootpath @tandem_python//:python)"] + choice,
    data = glob(["*.py"]) + [
        "//:wheel",
        "//examples:python_scripts",
        "//tests/compatibility:1.0.0.tar.gz",
        "//tests/compatibility:1.1.0.tar.gz",
        "@tandem_python//:python",
    ] + (["//:manual"] if name == "docs_test" else []),
    env = {"TANDEM_WHEEL": "$(rootpath //:wheel)"} | select({
        "//tools/bazel:asan": {"ASAN_COMPILER": "$(CC)"},
        "//conditions:default": {},
    }),
    # The others would preload the sanitizer into Ray and every other program that they start.
    tags = [] if name == "package_test" else ["no_asan"],
    target_compatible_with = [] if IS_DEFAULT_LIBTORCH else [":python_with_this_libtorch"],
    toolchains = ["@bazel_tools//tools/cpp:current_cc_toolchain"],
) for name, choice in {
    "docs_test": ["-k test_docs.py"],
    "package_test": ["--ignore=tests/python/test_%s.py" % name for name in _PROCESSES + [
        "docs",
        "ray",
    ]],
    "processes_test": ["-k '%s'" % " or ".join(["test_%s.py" % name for name in _PROCESSES])],
    "ray_test": ["-k test_ray.py"],
}.items()]
