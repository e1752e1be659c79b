"""Which of Tandem's headers are public, and which others they need."""

import re
from collections.abc import Iterable
from pathlib import Path

_OWN_INCLUDE = re.compile(rb'^\s*#\s*include\s+"tandem/([^"]+)"', re.MULTILINE)
_DECLARES_PUBLIC = re.compile(r"^namespace tandem \{", re.MULTILINE)
_PUBLIC_MACRO = re.compile(r"^#define TANDEM_(?!INTERNAL)\w+\(", re.MULTILINE)


def promised_headers(root: Path) -> dict[str, list[str]]:
    """Each target's headers. In the table they are named from the target's folder, or else //."""
    page = (root / "docs/compatibility.md").read_text()
    return {
        target: [
            name[2:] if name.startswith("//") else f"{target[2:]}/{name}"
            for name in re.findall(r"`(\S+\.h)`", cell)
        ]
        for target, cell in re.findall(r"^\| `(//[\w/:]+)` \|(.*)", page, re.MULTILINE)
    }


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


def public_among(root: Path, headers: Iterable[Path]) -> set[Path]:
    """Those with anything outside tandem::internal, and those they reach with a macro for users."""
    declaring = {header for header in headers if _DECLARES_PUBLIC.search(header.read_text())}
    reached = with_includes(root, declaring)
    return declaring | {header for header in reached if _PUBLIC_MACRO.search(header.read_text())}


def internal_uses(source: Path, public: set[str]) -> list[str]:
    """The headers and the names in it that a user's program could not rely on."""
    code = re.sub(rb"//.*", b"", source.read_bytes())
    headers = [name.decode() for name in _OWN_INCLUDE.findall(code)]
    names = re.findall(r"\binternal\b[:\w]*|\bTANDEM_INTERNAL\w+", code.decode())
    return [header for header in headers if header not in public] + names
