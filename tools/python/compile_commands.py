"""Turns Bazel's compile actions into a compile_commands.json that needs no build."""

import json
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import TypedDict

ROOT = Path(__file__).resolve().parents[2]

_TAKE_A_PATH = {"-MF", "-o", "-iquote", "-isystem"}
_ONLY_FOR_GCC = ("-MD", "-fno-canonical-system-headers", "-frandom-seed=")


class Command(TypedDict):
    directory: str
    file: str
    arguments: list[str]


def _output(*command: str | Path) -> str:
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout


def _bazel(command: str, *arguments: str) -> str:
    quiet = ("--noshow_progress", "--ui_event_filters=-info")
    return _output(ROOT / "bazelw", command, *quiet, *arguments)


def _for_clang(arguments: list[str], output_base: Path) -> Iterator[str]:
    """Drops what only gcc or a finished build has, and makes the libraries' paths absolute."""
    words = iter(arguments)
    for word in words:
        if word in _TAKE_A_PATH:
            path = next(words)
            if word == "-isystem" and path.startswith("external/"):
                yield from (word, str(output_base / path))
        elif not word.startswith((*_ONLY_FOR_GCC, "-Ibazel-out/")):
            yield word


def write() -> list[Command]:
    """Writes the file, and returns what it holds."""
    query = _bazel("aquery", "--output=jsonproto", "mnemonic(CppCompile, //...)")
    actions = [action["arguments"] for action in json.loads(query)["actions"]]
    output_base = Path(_bazel("info", "output_base").strip())

    # Stands in for the links that Bazel makes to give headers the prefix "tandem/".
    link = output_base / "tandem_include" / "tandem"
    link.parent.mkdir(exist_ok=True)
    link.unlink(missing_ok=True)
    link.symlink_to(ROOT)

    gcc = actions[0][0]
    common = [
        "clang++",
        f"--target={_output(gcc, '-dumpmachine').strip()}",
        f"--sysroot={_output(gcc, '-print-sysroot').strip()}",
        f"--gcc-install-dir={Path(_output(gcc, '-print-libgcc-file-name').strip()).parent}",
        f"-I{link.parent}",
        "-iquote.",
    ]
    commands = [
        Command(
            directory=str(ROOT),
            file=arguments[arguments.index("-c") + 1],
            arguments=[*common, *_for_clang(arguments[1:], output_base)],
        )
        for arguments in actions
    ]
    (ROOT / "compile_commands.json").write_text(json.dumps(commands, indent=1) + "\n")
    return commands


if __name__ == "__main__":
    print(f"wrote {len(write())} commands to compile_commands.json")
