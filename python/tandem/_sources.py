"""A checksum of the user's sources, which is part of what a learner and an actor compare."""

from __future__ import annotations

import ast
import importlib.util
import sys
import zlib
from collections.abc import Iterator
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

from ._host import is_installed
from ._worker import code as coding


def _spec_of(name: str) -> ModuleSpec | None:
    """Without importing anything."""
    if name in sys.modules:
        return getattr(sys.modules[name], "__spec__", None)
    package = name.rpartition(".")[0]
    if not package:
        return importlib.util.find_spec(name)
    outer = _spec_of(package)
    folders = outer and outer.submodule_search_locations
    # By its last name alone, or a namespace package would need its parent to be imported.
    return PathFinder.find_spec(name.rpartition(".")[2], list(folders)) if folders else None


def _source_of(spec: ModuleSpec, file: Path) -> bytes:
    """As it was when first seen, since that is what runs. A reload makes a new spec."""
    source: bytes = vars(spec).setdefault("_tandem_source", file.read_bytes())
    return source.replace(b"\r\n", b"\n") if file.suffix == ".py" else source


def _imports(source: bytes, package: str) -> Iterator[str]:
    """Some of these names may be no modules."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            outer = package.rsplit(".", node.level - 1)[0] if node.level else ""
            module = ".".join(filter(None, (outer, node.module)))
            yield from filter(None, [module, *(f"{module}.{each.name}" for each in node.names)])


def _roots(identifier: str, code: str) -> list[str]:
    if code.startswith(coding.PICKLED):
        return list(coding.unpacked(code)[0]["modules"])
    prefix, *path = identifier.split(":")
    return (
        path[:1] if len(path) == 2 and prefix in ("python", "gym", "gymvec", "pettingzoo") else []
    )


def checksum(identifier: str, code: str) -> int:
    """Of the module that an id names, and of all that it imports but for installed packages."""
    waiting = _roots(identifier, code)
    named = set() if code.startswith(coding.PICKLED) else set(waiting)
    sums: dict[str, int | None] = {}
    while waiting:
        name = waiting.pop()
        if name in sums or name.startswith(".") or name.partition(".")[0] in ("__main__", "tandem"):
            continue
        sums[name] = None
        package = name.rpartition(".")[0]
        waiting += [package] if package else []
        spec = _spec_of(name)
        file = Path(spec.origin or "") if spec and spec.has_location else None
        if not spec or not file or not file.is_file() or (is_installed(file) and name not in named):
            continue
        source = _source_of(spec, file)
        sums[name] = zlib.crc32(source)
        if file.suffix == ".py":
            waiting += _imports(source, name if spec.submodule_search_locations else package)
    return zlib.crc32(repr(sorted(item for item in sums.items() if item[1] is not None)).encode())
