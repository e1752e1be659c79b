"""Turns Bazel's compile actions into a compile_commands.json that needs no compiling."""

import hashlib
import json
import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import TypedDict

from public_headers import with_includes

ROOT = Path(__file__).resolve().parents[2]
# The lint environment's. It has no clang++, and its default config adds a linker's flags.
CLANG = ["clang", "--driver-mode=g++", "--no-default-config"]

_TAKE_A_PATH = {"-MF", "-o", "-include", "-iquote", "-isystem"}
_ONLY_FOR_GCC = ("-MD", "-fno-canonical-system-headers", "-frandom-seed=", "--param=")
_OUTPUT_BASE = re.compile(r"/\S*/(?=external/|tandem_include$)")
_BYTES_PER_JOB = 1536 << 20


class Command(TypedDict):
    directory: str
    file: str
    arguments: list[str]


def _output(*command: str | Path) -> str:
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout


def bazel(command: str, *arguments: str) -> str:
    quiet = ("--noshow_progress", "--ui_event_filters=-info")
    # As a flag, it outranks one in user.bazelrc.
    libtorch = (
        [f"--repo_env=TANDEM_LIBTORCH={own}"] if (own := os.getenv("TANDEM_LIBTORCH")) else []
    )
    return _output(ROOT / "bazelw", command, *quiet, *libtorch, *arguments)


def _for_clang(arguments: list[str], output_base: Path) -> Iterator[str]:
    """Drops what only gcc or a finished build has, and makes the libraries' paths absolute.

    That includes the precompiled header, so clang-tidy finds a file that lacks an include.
    """
    words = iter(arguments)
    for word in words:
        if word in _TAKE_A_PATH:
            path = next(words)
            if word == "-isystem" and path.startswith("external/"):
                yield from (word, str(output_base / path))
            elif word == "-isystem" and "/bin/third_party/" in path:
                yield from (word, path)
        elif not word.startswith((*_ONLY_FOR_GCC, "-Ibazel-out/")):
            yield word


def actions(mnemonic: str, targets: str) -> list[list[str]]:
    """The command lines of one kind of action."""
    query = bazel(
        "aquery", "--output=jsonproto", "--include_param_files", f"mnemonic({mnemonic}, {targets})"
    )
    return [
        [
            *action["arguments"],
            *(w for file in action.get("paramFiles", []) for w in file["arguments"]),
        ]
        for action in json.loads(query)["actions"]
    ]


def gcc() -> str:
    """The path of the build's compiler."""
    return actions("CppCompile", "//kernels:switch")[0][0]


def sources_in(file: str) -> list[str]:
    """Those that a unit is made of, or else the file itself."""
    if not file.endswith(".unit.cc"):
        return [file]
    return re.findall(r'^#(?:include|line 1) "(.+\.cc)"', (ROOT / file).read_text(), re.MULTILINE)


def _for_file(command: Command, file: str) -> Command:
    arguments = [file if word == command["file"] else word for word in command["arguments"]]
    return Command(directory=command["directory"], file=file, arguments=arguments)


def commands_for(targets: str) -> list[Command]:
    # The units, and what some sources include.
    bazel("build", *bazel("query", 'kind("genrule|unit_sources", //...)').split())
    compiles = actions("CppCompile", targets)
    output_base = Path(bazel("info", "output_base").strip())

    # Stands in for the links that Bazel makes to give headers the prefix "tandem/".
    link = output_base / "tandem_include" / "tandem"
    link.parent.mkdir(exist_ok=True)
    link.unlink(missing_ok=True)
    link.symlink_to(ROOT)

    gcc = compiles[0][0]
    common = [
        "clang++",
        f"--target={_output(gcc, '-dumpmachine').strip()}",
        f"--sysroot={_output(gcc, '-print-sysroot').strip()}",
        f"--gcc-install-dir={Path(_output(gcc, '-print-libgcc-file-name').strip()).parent}",
        f"-I{link.parent}",
        "-iquote.",
        "-iquotebazel-bin",
    ]
    return [
        Command(
            directory=str(ROOT),
            file=arguments[arguments.index("-c") + 1],
            arguments=[*common, *_for_clang(arguments[1:], output_base)],
        )
        for arguments in compiles
    ]


def fingerprint(command: Command) -> str:
    """A hash of all that compiling or linting the file depends on, the same in every checkout."""
    files = [ROOT / source for source in sources_in(command["file"])]
    folders = [folder for folder in files[0].parents if folder.is_relative_to(ROOT)]
    # The package lists stand for the tools and for the libraries' headers.
    inputs = with_includes(ROOT, files)
    inputs.update(ROOT / f"tools/env/{name}.txt" for name in ("build", "libtorch", "lint"))
    inputs.update(ROOT.glob("tools/tidy_*.cc"))
    inputs.update(config for folder in folders for config in folder.glob(".clang-tidy"))
    parts = [_OUTPUT_BASE.sub("", word).encode() for word in command["arguments"]]
    for path in sorted(inputs):
        parts += [bytes(path.relative_to(ROOT)), path.read_bytes()]
    return hashlib.sha256(b"\0".join(parts)).hexdigest()


def parallel_jobs() -> int:
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return max(1, min(len(os.sched_getaffinity(0)), memory // _BYTES_PER_JOB))


def write() -> list[Command]:
    """Writes the file, and returns what it holds."""
    # Analysing the other targets would create the Python environments.
    labels = bazel("query", 'kind("cc_.*", //...)').split()
    # Each source of a unit is linted alone, which finds an include that it lacks.
    commands = [
        _for_file(command, source)
        for command in commands_for(f"set({' '.join(labels)})")
        for source in sources_in(command["file"])
    ]
    # The outside workspaces are no part of this one, and need what this example does.
    (model,) = (command for command in commands if command["file"] == "examples/custom_env.cc")
    outside = sorted(ROOT.glob("examples/*/*.cc"))
    commands += [_for_file(model, str(source.relative_to(ROOT))) for source in outside]
    (ROOT / "compile_commands.json").write_text(json.dumps(commands, indent=1) + "\n")
    return commands


if __name__ == "__main__":
    print(f"wrote {len(write())} commands to compile_commands.json")
