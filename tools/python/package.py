"""Writes the archive of //:dist, from the manifest that tools/package/rule.bzl makes."""

import gzip
import json
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path
from typing import Any

import licences
import public_headers
import shared_libraries

_PATCHELF = Path(sys.executable).parent / "patchelf"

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

# Where each file of the archive comes from.
Contents = dict[str, Path]


def _run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def _written(file: Path, text: str) -> Path:
    file.write_text(text)
    return file


def _program(manifest: dict[str, Any], scratch: Path) -> Contents:
    program = Path(shutil.copyfile(manifest["program"], scratch / "tandem"))
    program.chmod(0o755)
    # Removing it first also wipes the old paths from the file.
    _run(_PATCHELF, "--remove-rpath", program)
    _run(_PATCHELF, "--force-rpath", "--set-rpath", "$ORIGIN/../lib", program)
    return {"bin/tandem": program}


def _static_libraries(manifest: dict[str, Any], scratch: Path) -> Contents:
    contents = {}
    for part, objects in manifest["objects"].items():
        archive = scratch / f"lib{part}.a"
        # Appending keeps objects of the same name apart.
        _run(manifest["ar"], "qcsD", archive, *objects)
        contents[f"lib/tandem/{archive.name}"] = archive
    return contents


def _linked(manifest: dict[str, Any], loaded: dict[str, Path]) -> list[str]:
    """The libraries that the build links, of those that the program loads."""
    files = re.findall(r"/[^,\s]+\.so(?:\.\d+)*", " ".join(manifest["link_flags"]))
    names = (_run(_PATCHELF, "--print-soname", file) for file in dict.fromkeys(files))
    direct = _run(_PATCHELF, "--print-needed", manifest["program"]).split()
    return [name for name in dict.fromkeys([*direct, *names]) if name in loaded]


def _cmake(manifest: dict[str, Any], linked: list[str], scratch: Path) -> Contents:
    config = Path(manifest["cmake"]).read_text()
    config = config.replace("@LIBRARIES@", "".join(f"\n  {name}" for name in linked))
    config = config.replace("@DEFINES@", " ".join(manifest["defines"]))
    texts = {
        "TandemConfig.cmake": config,
        "TandemConfigVersion.cmake": _CMAKE_VERSION.format(manifest["version"]),
    }
    return {f"lib/cmake/Tandem/{n}": _written(scratch / n, text) for n, text in texts.items()}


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


def _licences(files: list[Path], scratch: Path) -> Contents:
    contents, lines = {}, []
    packages = {(found.name, found.version): found for found in map(licences.owner, files)}
    for _, package in sorted(packages.items()):
        contents.update({f"licenses/{package.name}/{name}": text for name, text in package.texts})
        lines.append(f"{package.name} {package.version}: {package.licence or 'not stated'}")
        if not package.texts:
            lines[-1] += " (no text was installed with it)"
            print(f"add the licence of {package.name} before you pass this on", file=sys.stderr)
    return {**contents, "licenses/INDEX": _written(scratch / "INDEX", "\n".join(lines) + "\n")}


def _write(contents: Contents, out: Path) -> None:
    """The same contents give the same bytes."""
    with (
        out.open("wb") as file,
        gzip.GzipFile("", "wb", compresslevel=4, fileobj=file, mtime=0) as packed,
        tarfile.TarFile(fileobj=packed, mode="w", copybufsize=1 << 20) as archive,
    ):
        for name, source in sorted(contents.items()):
            entry = tarfile.TarInfo(f"tandem/{name}")
            entry.size = source.stat().st_size
            entry.mode = 0o755 if name.startswith("bin/") else 0o644
            entry.mtime = 946_684_800  # Some tools take a date of 0 for a missing file.
            with source.open("rb") as data:
                archive.addfile(entry, data)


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
            **_program(manifest, scratch),
            **_static_libraries(manifest, scratch),
            **_cmake(manifest, _linked(manifest, loaded), scratch),
            **_licences(foreign, scratch),
        }
        _write(contents, Path(sys.argv[2]))
