"""Runs clang-tidy on the source files given, skipping those that have passed before.

A pass is remembered under a hash of all that it depends on, and is shared between checkouts.
"""

import hashlib
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import compile_commands
from compile_commands import ROOT, Command

_OWN_INCLUDE = re.compile(rb'^\s*#\s*include\s+"tandem/([^"]+)"', re.MULTILINE)
_OUTPUT_BASE = re.compile(r"/\S*/(?=external/|tandem_include$)")
_BYTES_PER_JOB = 1536 << 20


def _sources(file: Path) -> set[Path]:
    """The file, and every header of ours that it reaches."""
    found, waiting = {file}, [file]
    while waiting:
        names = _OWN_INCLUDE.findall(waiting.pop().read_bytes())
        new = {path for name in names if (path := ROOT / name.decode()).exists()} - found
        found |= new
        waiting += new
    return found


def _fingerprint(command: Command) -> str:
    file = ROOT / command["file"]
    folders = [folder for folder in file.parents if folder.is_relative_to(ROOT)]
    # The package lists stand for the tools and for the libraries' headers.
    inputs = {*_sources(file), *ROOT.glob("tools/env/*.txt")}
    inputs.update(config for folder in folders for config in folder.glob(".clang-tidy"))
    parts = [_OUTPUT_BASE.sub("", word).encode() for word in command["arguments"]]
    for path in sorted(inputs):
        parts += [bytes(path.relative_to(ROOT)), path.read_bytes()]
    return hashlib.sha256(b"\0".join(parts)).hexdigest()


def _check(command: Command, passes: Path) -> bool:
    mark = passes / _fingerprint(command)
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
    if mark.name == _fingerprint(command):  # Or it was edited meanwhile.
        mark.touch()
    return True


def main(files: list[str]) -> int:
    commands = {command["file"]: command for command in compile_commands.write()}
    if unbuilt := [file for file in files if file not in commands]:
        print("no target compiles", *unbuilt)
        return 1
    passes = Path(os.environ["TANDEM_CACHE"]) / "tidy"
    passes.mkdir(exist_ok=True)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    jobs = max(1, min(len(os.sched_getaffinity(0)), memory // _BYTES_PER_JOB))
    with ThreadPoolExecutor(jobs) as pool:
        results = list(pool.map(lambda file: _check(commands[file], passes), files))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
