"""Runs clang-tidy on the source files given, skipping those that have passed before.

A pass is remembered under a hash of all that it depends on, and is shared between checkouts.
"""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import compile_commands
from compile_commands import ROOT, Command, fingerprint, parallel_jobs


def _check(command: Command, passes: Path) -> bool:
    mark = passes / fingerprint(command)
    if mark.exists():
        return True
    run = subprocess.run(
        ["clang-tidy", "--quiet", "-p", ROOT, command["file"]],
        cwd=ROOT,
        check=False,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    if run.returncode != 0:
        print(f"{command['file']} fails clang-tidy:\n{run.stdout}", flush=True)
        return False
    if mark.name == fingerprint(command):  # Or it was edited meanwhile.
        mark.touch()
    return True


def main(files: list[str]) -> int:
    commands = {command["file"]: command for command in compile_commands.write()}
    if unbuilt := [file for file in files if file not in commands]:
        print("no target compiles", *unbuilt)
        return 1
    passes = Path(os.environ["TANDEM_CACHE"]) / "tidy"
    passes.mkdir(exist_ok=True)
    with ThreadPoolExecutor(parallel_jobs()) as pool:
        results = list(pool.map(lambda file: _check(commands[file], passes), files))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
