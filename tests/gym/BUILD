load("@rules_shell//shell:sh_test.bzl", "sh_test")

package(default_testonly = True)

sh_test(
    name = "gym_test",
    size = "large",
    srcs = ["//tests/support:run_pytest.sh"],
    args = ["$(rootpath @tandem_python//:python)"],
    data = glob(["*.py"]) + [
        "//cli:tandem",
        "//configs",
        "//examples:python_env.py",
        "//examples:python_env.yaml",
        "@tandem_python//:python",
    ],
)
