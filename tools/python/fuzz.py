"""Builds tests/fuzz with clang, which has libFuzzer, and runs its targets in turn.

Corpora and any input that fails are kept in the folder "fuzz" of Tandem's cache.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from compile_commands import (
    CLANG,
    ROOT,
    Command,
    actions,
    bazel,
    commands_for,
    fingerprint,
    parallel_jobs,
)

_TARGETS = ["codec", "folder", "file", "spec", "stream", "message", "unroll"]
# The readers are in these packages. What else they refer to comes as gcc has built it.
_FOLDERS = ["base", "tensordict", "specs", "distributed/net", "distributed/wire", "tests"]
_INSTRUMENTED = " + ".join(f"//{folder}/..." for folder in _FOLDERS)
_TEST = "//tests/fuzz:mutation_test"
_SANITIZE = ["-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all"]


def _compile(command: Command, folder: Path) -> Path:
    # Later versions of clang mangle some of libtorch's templates differently from gcc.
    command["arguments"] += [*_SANITIZE, "-O1", "-g1", "-w", "-fclang-abi-compat=17"]
    output = folder / f"{fingerprint(command)}.o"
    if not output.exists():
        subprocess.run([*CLANG, *command["arguments"][1:], "-o", output], cwd=ROOT, check=True)
    return output


def _build(folder: Path) -> Path:
    commands = commands_for(f"deps(//tests/fuzz:libfuzzer_entry) intersect ({_INSTRUMENTED})")
    with ThreadPoolExecutor(parallel_jobs()) as pool:
        objects = list(pool.map(lambda command: _compile(command, folder), commands))
    # The same libraries serve the test that has gcc's `main` instead. Without the flag, Bazel
    # leaves those that it finds in the disk cache there.
    bazel("build", "--remote_download_all", _TEST)
    (link,) = actions("CppLink", _TEST)
    archives = [ROOT / word for word in link if word.endswith((".lo", ".a"))]
    libraries = [
        word
        for word in link
        if word.startswith(("-l", "-Wl,-rpath", "-Wl,--as-needed")) or re.search(r"^/.*\.so", word)
    ]
    driver = [word for word in commands[0]["arguments"] if word.startswith("--")]
    rest = ["-Wl,--start-group", *map(str, archives), "-Wl,--end-group"]
    program = folder / "fuzzer"
    subprocess.run(
        [*CLANG, *driver, *_SANITIZE, *objects, *rest, *libraries, "-o", program], check=True
    )
    return program


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/fuzz", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=_TARGETS, default=_TARGETS)
    parser.add_argument("--seconds", type=int, default=60, help="for each target")
    args = parser.parse_args()

    folder = Path(os.environ["TANDEM_CACHE"]) / "fuzz"
    folder.mkdir(exist_ok=True)
    program = _build(folder)
    failed = []
    for target in args.only:
        (folder / target).mkdir(exist_ok=True)
        limits = [f"-max_total_time={args.seconds}", "-timeout=5", "-malloc_limit_mb=512"]
        with tempfile.TemporaryDirectory() as scratch:
            run = subprocess.run(
                [program, f"--{target}", target, *limits, f"-artifact_prefix={target}-"],
                cwd=folder,
                env={**os.environ, "TEST_TMPDIR": scratch, "OMP_NUM_THREADS": "1"},
                check=False,
            )
        if run.returncode != 0:
            failed.append(target)
    print(f"failed: {', '.join(failed)}; the inputs are in {folder}" if failed else "no failures")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
