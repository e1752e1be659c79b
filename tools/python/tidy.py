"""Runs clang-tidy on the source files given, skipping those that have passed before.

A pass is remembered under a hash of all that it depends on, and is shared between checkouts.
"""

import os
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import compile_commands
from compile_commands import CLANG, ROOT, Command, fingerprint, parallel_jobs
from public_headers import with_includes

# Reading these takes longer than linting a file. One that includes some of them gets just those
# precompiled, so that an include which it lacks is still missed.
_SLOW_HEADERS = [
    "ATen/core/Tensor.h",
    "torch/nn/module.h",
    "gtest/gtest.h",
    "gmock/gmock.h",
    "nlohmann/json.hpp",
]
_MIN_FILES_TO_PRECOMPILE = 3
_INCLUDE = re.compile(r'^#include [<"](.+)[>"]', re.MULTILINE)


def _slow_headers(command: Command) -> tuple[str, ...]:
    reached = with_includes(ROOT, [ROOT / command["file"]])
    included = {name for file in reached for name in _INCLUDE.findall(file.read_text())}
    return tuple(name for name in _SLOW_HEADERS if name in included)


def _flags(command: Command) -> list[str]:
    # clang takes a precompiled header only at the level of optimisation that it was made with.
    return [*(w for w in command["arguments"][1:] if w not in ("-c", command["file"])), "-O0"]


def _precompile(headers: tuple[str, ...], commands: list[Command], scratch: Path) -> list[str]:
    """The flags that put the result to use."""
    if not headers or len(commands) < _MIN_FILES_TO_PRECOMPILE:
        return []
    header = Path(tempfile.mkdtemp(dir=scratch), "slow.h")
    header.write_text("".join(f"#include <{name}>\n" for name in headers))
    flags = [*_flags(commands[0]), "-fpch-instantiate-templates", "-xc++-header"]
    subprocess.run([*CLANG, *flags, header, "-o", f"{header}.pch"], cwd=ROOT, check=True)
    return ["-include-pch", f"{header}.pch"]


def _check(command: Command, precompiled: list[str], passes: Path) -> bool:
    before = fingerprint(command)
    run = subprocess.run(
        ["clang-tidy", "--quiet", command["file"], "--", *_flags(command), *precompiled],
        cwd=ROOT,
        check=False,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    if run.returncode != 0:
        print(f"{command['file']} fails clang-tidy:\n{run.stdout}", flush=True)
        return False
    if before == fingerprint(command):  # Or it was edited meanwhile.
        (passes / before).touch()
    return True


def main(files: list[str]) -> int:
    commands = {command["file"]: command for command in compile_commands.write()}
    if unbuilt := [file for file in files if file not in commands]:
        print("no target compiles", *unbuilt)
        return 1
    passes = Path(os.environ["TANDEM_CACHE"]) / "tidy"
    passes.mkdir(exist_ok=True)
    waiting = defaultdict(list)
    for file in files:
        if not (passes / fingerprint(commands[file])).exists():
            waiting[_slow_headers(commands[file])].append(commands[file])
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(parallel_jobs()) as pool:
        flags = pool.map(lambda key: _precompile(key, waiting[key], Path(scratch)), waiting)
        checks = [
            pool.submit(_check, command, precompiled, passes)
            for group, precompiled in zip(waiting.values(), flags, strict=True)
            for command in group
        ]
        return 0 if all(check.result() for check in checks) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
