"""Checks the headers given against what Tandem promises of its public surface.

docs/compatibility.md must list just the public ones, under targets that reach them. Each of those
must compile alone and without warnings, with gcc and with clang. And a build that brings its own
abseil must be told of every part that the library includes. The built-in algorithms may use nothing
else, so that users can copy them.
"""

import ast
import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from compile_commands import CLANG, ROOT, Command, bazel, fingerprint, gcc, parallel_jobs
from public_headers import internal_uses, promised_headers, public_among, with_includes

_WARNINGS = ["-Wall", "-Wextra", "-Werror"]
_HEADERS_GIVEN = (
    '--starlark:expr=" ".join([file.path for file in '
    'providers(target)["CcInfo"].compilation_context.headers.to_list()])'
)
_TENSOR = "#include <ATen/core/Tensor.h>"


def _below(target: str) -> set[str]:
    """The target, and those whose headers it must give too."""
    layers = (ROOT / "tools/bazel/layers.bzl").read_text()
    (table,) = re.findall(r"^PACKAGES = (\{.*?^\})", layers, re.MULTILINE | re.DOTALL)
    graph: dict[str, list[str]] = ast.literal_eval(table)
    graph |= {"cli:main": ["trainers"], "envs/mujoco": ["envs"], "modules/func": ["tensordict"]}
    graph["modules"].append("modules/func")
    found, waiting = set(), [target[2:]]
    while waiting:
        found.add(f"//{waiting[-1]}")
        waiting += graph[waiting.pop()]
    return found - {"//base"} if target in ("//tensordict", "//modules/func") else found


def _listing_faults(public: set[str]) -> list[str]:
    promised = promised_headers(ROOT)
    listed = {header for headers in promised.values() for header in headers}
    faults = [f"docs/compatibility.md lacks the public {name}" for name in public - listed]
    faults += [f"docs/compatibility.md lists {name}, no public header" for name in listed - public]
    for target in promised:
        headers = {header for name in _below(target) for header in promised.get(name, [])}
        reached = set(bazel("cquery", target, "--output=starlark", _HEADERS_GIVEN).split())
        faults += [f"{target} does not reach {name}" for name in headers - reached]
    return faults


def _abseil_faults(files: list[str]) -> list[str]:
    told = (ROOT / "third_party/abseil/targets.bzl").read_text()
    return [
        f"third_party/abseil/targets.bzl lacks {name}, which {file} includes"
        for file in files
        for name in re.findall(r'#include "(absl/.+)"', (ROOT / file).read_text())
        if f'"{name}"' not in told
    ]


def _compilers() -> list[list[str]]:
    """With the paths that a dependent gets, and none of this project's flags."""
    commands = json.loads((ROOT / "compile_commands.json").read_text())
    (clang,) = (c["arguments"] for c in commands if c["file"] == "examples/custom_algorithm.cc")
    common = ["-std=c++20", *_WARNINGS, *(word for word in clang if word.startswith("-I"))]
    common += [f"-isystem{clang[i + 1]}" for i, word in enumerate(clang) if word == "-isystem"]
    driver = [word for word in clang if word.startswith("--")]
    return [[gcc(), *common], [*CLANG, "-fpch-instantiate-templates", *driver, *common]]


def _compile_faults(compiler: list[str], public: set[str], passes: Path) -> list[str]:
    def mark(header: str) -> Path:
        return passes / fingerprint(Command(directory="", file=header, arguments=compiler))

    waiting = sorted(header for header in public if not mark(header).exists())
    if not waiting:
        return []
    with tempfile.TemporaryDirectory() as scratch:
        # Reading this once saves most of the time. Only headers that include it themselves get it.
        tensor = Path(scratch, "tensor.h")
        tensor.write_text(_TENSOR + "\n")
        subprocess.run([*compiler, "-xc++-header", tensor, "-o", f"{tensor}.gch"], check=True)

        def check(header: str) -> str:
            reached = with_includes(ROOT, [ROOT / header])
            first = ["-include", str(tensor)] * any(_TENSOR in f.read_text() for f in reached)
            run = subprocess.run(
                [*compiler, *first, "-fsyntax-only", "-xc++", "-"],
                input=f'#include "tandem/{header}"\n',
                check=False,
                stderr=subprocess.PIPE,
                text=True,
            )
            if run.returncode != 0:
                return f"{header} does not compile alone with {compiler[0]}:\n{run.stderr}"
            mark(header).touch()
            return ""

        with ThreadPoolExecutor(parallel_jobs()) as pool:
            return [fault for fault in pool.map(check, waiting) if fault]


def main(files: list[str]) -> int:
    headers = [ROOT / file for file in files if file.endswith(".h")]
    public = {str(header.relative_to(ROOT)) for header in public_among(ROOT, headers)}
    passes = Path(os.environ["TANDEM_CACHE"]) / "tidy"
    faults = _listing_faults(public) + _abseil_faults(files)
    faults += [
        f"{source.relative_to(ROOT)} uses {name}, which is not public"
        for source in (ROOT / "trainers/algorithms").glob("*.cc")
        for name in internal_uses(source, public)
    ]
    for compiler in _compilers():
        faults += _compile_faults(compiler, public, passes)
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
