load("@rules_shell//shell:sh_test.bzl", "sh_test")

package(default_testonly = True)

# The files test_NAME.py that have a target of their own, so that two run side by side.
_APART = [
    "agents",
    "config",
    "info",
    "masks",
    "models",
    "vector",
]

[sh_test(
    name = name,
    size = "large",
    srcs = ["//tests/support:run_pytest.sh"],
    args = ["$(rootpath @tandem_python//:python)"] + choice,
    data = glob(["*.py"]) + [
        "//cli:tandem",
        "//configs",
        "//examples:python_env.py",
        "//examples:python_env.yaml",
        "@tandem_python//:python",
    ],
) for name, choice in {
    "features_test": ["-k '%s'" % " or ".join(["test_%s.py" % name for name in _APART])],
    "gym_test": ["--ignore=tests/gym/test_%s.py" % name for name in _APART],
}.items()]
