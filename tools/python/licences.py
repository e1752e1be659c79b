"""Finds the package that an installed file belongs to, and that package's licence texts."""

import csv
import json
import os
from dataclasses import dataclass
from email.parser import HeaderParser
from functools import cache
from pathlib import Path


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    licence: str
    # Each text under the name that it gets in the archive.
    texts: tuple[tuple[str, Path], ...]


def _texts_in(folder: Path) -> list[tuple[str, Path]]:
    files = sorted(file for file in folder.rglob("*") if file.is_file())
    return [(str(file.relative_to(folder)), file) for file in files]


@cache
def _conda_packages(prefix: Path) -> dict[str, Package]:
    owners = {}
    for record in sorted(prefix.glob("conda-meta/*.json")):
        fields = json.loads(record.read_text())
        unpacked = Path(fields.get("extracted_package_dir") or fields["link"]["source"])
        texts = _texts_in(unpacked / "info/licenses") or [
            (Path(file).name, prefix / file)
            for file in fields["files"]
            if file.startswith("share/licenses/")
        ]
        package = Package(
            fields["name"], fields["version"], fields.get("license", ""), tuple(texts)
        )
        owners.update(dict.fromkeys(fields["files"], package))
    return owners


@cache
def _wheels(site: Path) -> dict[str, Package]:
    owners = {}
    for info in sorted(site.glob("*.dist-info")):
        fields = HeaderParser().parsestr((info / "METADATA").read_text())
        texts = _texts_in(info / "licenses") or [
            (file.name, file) for file in sorted(info.glob("[LN][IiO][CcT]*"))
        ]
        licence = fields["License-Expression"] or (fields["License"] or "").partition("\n")[0]
        package = Package(fields["Name"], fields["Version"], licence, tuple(texts))
        with (info / "RECORD").open(newline="") as rows:
            owners.update({row[0]: package for row in csv.reader(rows) if row})
    return owners


def owner(file: Path) -> Package:
    """For a file of no known package, it goes by the folder above `lib` or `include`."""
    file = Path(os.path.realpath(file))
    for folder in file.parents:
        inside = str(file.relative_to(folder))
        if found := _conda_packages(folder).get(inside) or _wheels(folder).get(inside):
            return found
    root = next((f.parent for f in file.parents if f.name in ("lib", "include")), file.parent)
    texts = tuple((text.name, text) for text in sorted(root.glob("LICEN[CS]E*")) if text.is_file())
    return Package(root.name or file.name, "", "", texts)
