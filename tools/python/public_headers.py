"""Which of Tandem's headers are public, and which others they need."""

import re
from collections.abc import Iterable
from pathlib import Path

_OWN_INCLUDE = re.compile(rb'^\s*#\s*include\s+"tandem/([^"]+)"', re.MULTILINE)
_DECLARES_PUBLIC = re.compile(r"^namespace tandem \{", re.MULTILINE)


def is_public(header: Path) -> bool:
    """Whether it has anything outside tandem::internal."""
    return _DECLARES_PUBLIC.search(header.read_text()) is not None


def with_includes(root: Path, files: Iterable[Path]) -> set[Path]:
    """The files, and every header of ours that they reach."""
    found = set(files)
    waiting = list(found)
    while waiting:
        names = _OWN_INCLUDE.findall(waiting.pop().read_bytes())
        new = {path for name in names if (path := root / name.decode()).exists()} - found
        found |= new
        waiting += new
    return found
