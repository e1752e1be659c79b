"""Writes the archive of //:dist, from the manifest that tools/package/rule.bzl makes."""

import gzip
import json
import re
import sys
import tempfile
from pathlib import Path
from typing import Any

import public_headers
import shared_libraries
from archive import PATCHELF, Contents, licences_of, relocated, run, write_tar, written

_CMAKE_VERSION = """\
# Every release serves the programs that were written for an earlier one.
set(PACKAGE_VERSION {0})
if(NOT PACKAGE_FIND_VERSION VERSION_GREATER PACKAGE_VERSION)
  set(PACKAGE_VERSION_COMPATIBLE TRUE)
endif()
if(PACKAGE_FIND_VERSION VERSION_EQUAL PACKAGE_VERSION)
  set(PACKAGE_VERSION_EXACT TRUE)
endif()
"""


def _static_libraries(manifest: dict[str, Any], scratch: Path) -> Contents:
    contents = {}
    for part, objects in manifest["objects"].items():
        archive = scratch / f"lib{part}.a"
        # Appending keeps objects of the same name apart.
        run(manifest["ar"], "qcsD", archive, *objects)
        contents[f"lib/tandem/{archive.name}"] = archive
    return contents


def _linked(manifest: dict[str, Any], loaded: dict[str, Path]) -> list[str]:
    """The libraries that the build links, of those that the program loads."""
    files = re.findall(r"/[^,\s]+\.so(?:\.\d+)*", " ".join(manifest["link_flags"]))
    names = (run(PATCHELF, "--print-soname", file) for file in dict.fromkeys(files))
    direct = run(PATCHELF, "--print-needed", manifest["program"]).split()
    return [name for name in dict.fromkeys([*direct, *names]) if name in loaded]


def _cmake(manifest: dict[str, Any], linked: list[str], scratch: Path) -> Contents:
    config = Path(manifest["cmake"]).read_text()
    config = config.replace("@LIBRARIES@", "".join(f"\n  {name}" for name in linked))
    config = config.replace("@DEFINES@", " ".join(manifest["defines"]))
    texts = {
        "TandemConfig.cmake": config,
        "TandemConfigVersion.cmake": _CMAKE_VERSION.format(manifest["version"]),
    }
    return {f"lib/cmake/Tandem/{n}": written(scratch / n, text) for n, text in texts.items()}


def _headers(manifest: dict[str, Any]) -> Contents:
    public = public_headers.public_among(Path(), map(Path, manifest["own_headers"]))
    own = public_headers.with_includes(Path(), public)
    contents = {f"include/tandem/{header}": header for header in own}
    # A root inside another, as torch's C++ frontend has, stays where it is.
    roots = [Path(root) for root in manifest["include_roots"]]
    roots = [root for root in roots if root.parts[:1] == ("external",) and len(root.parts) > 2]
    for header in map(Path, manifest["headers"]):
        inside = [root for root in roots if header.is_relative_to(root)]
        root = min(inside, key=lambda root: len(root.parts), default=Path(*header.parts[:2]))
        contents[f"include/{header.relative_to(root)}"] = header
    return contents


def main() -> None:
    manifest = json.loads(Path(sys.argv[1]).read_text())
    loaded = shared_libraries.needed_by(Path(manifest["program"]))
    robots = [Path(file) for file in manifest["robots"]]
    headers = _headers(manifest)
    # One header of each library is enough to find its package.
    libraries = {Path(name).parts[1]: file for name, file in headers.items()}
    del libraries["tandem"]
    foreign = [*loaded.values(), *robots, *libraries.values(), *map(Path, manifest["compiled_in"])]
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        contents = {
            "LICENSE": Path(manifest["licence"]),
            **{file: Path(file) for file in manifest["configs"]},
            **{f"lib/{name}": file for name, file in loaded.items()},
            **{f"share/tandem/mujoco/{file.name}": file for file in robots},
            **headers,
            **_static_libraries(manifest, scratch),
            **_cmake(manifest, _linked(manifest, loaded), scratch),
            **licences_of(foreign, scratch),
        }
        program = {"bin/tandem": relocated(Path(manifest["program"]), "bin/tandem", scratch)}
        with (
            Path(sys.argv[2]).open("wb") as file,
            gzip.GzipFile("", "wb", compresslevel=4, fileobj=file, mtime=0) as packed,
        ):
            write_tar(packed, "tandem", contents, program)
