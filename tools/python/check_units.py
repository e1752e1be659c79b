"""Checks that the sources of one folder keep their private names apart.

They are compiled as one unit, so each also sees the anonymous namespaces of the others. The
compiler silently takes two functions for overloads, and lets an inner namespace hide an outer one.
"""

import re
import sys
from collections import defaultdict
from itertools import permutations
from pathlib import Path

from public_headers import with_includes

_ANONYMOUS = re.compile(r"^namespace \{$(.*?)^\}  // namespace$", re.MULTILINE | re.DOTALL)
_TEMPLATE_ARGUMENTS = re.compile(r"<[^<>\n]*>")
# clang-format starts each declaration of a namespace, and nothing else, in the first column.
_DECLARATION = re.compile(
    r"^(?:(?:class|struct|enum|enum class) (?:alignas\(\d+\) )?([A-Z]\w*)(?![\w:])"
    r"|(?!using )(?:\w[^(={\n]* )?(k?[A-Z][a-z]\w*)(?:[({\[]| =))",
    re.MULTILINE,
)


def _declared(text: str) -> set[str]:
    while (shorter := _TEMPLATE_ARGUMENTS.sub("", text)) != text:
        text = shorter
    return {type_name or other for type_name, other in _DECLARATION.findall(text)}


def _private(source: Path) -> set[str]:
    return _declared("\n".join(_ANONYMOUS.findall(source.read_text())))


def _used(source: Path) -> set[str]:
    """The names that the source uses unqualified, of those that it and its headers declare."""
    known = set().union(*(_declared(file.read_text()) for file in with_includes(Path(), [source])))
    return known & set(re.findall(r"(?<![\w:.>])\w+", re.sub("//.*", "", source.read_text())))


def clashes(sources: list[Path]) -> list[str]:
    private = {source: _private(source) for source in sources}
    used = {source: _used(source) for source in sources}
    return [
        f"{name} is private to {owner}, and means something else in {user.name}"
        for owner, user in permutations(sources, 2)
        for name in sorted(private[owner] & used[user])
        if name not in private[user] or owner < user
    ]


def main(files: list[str]) -> int:
    folders = defaultdict(list)
    for file in files:
        if file.endswith(".cc"):
            folders[Path(file).parent].append(Path(file))
    faults = [fault for sources in folders.values() for fault in clashes(sources)]
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
