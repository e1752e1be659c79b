"""Writes the wheel of //:wheel, from the manifest that tools/package/wheel.bzl makes."""

import json
import re
import shutil
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path
from typing import Any

from wheel.wheelfile import WheelFile

import shared_libraries
from archive import PATCHELF, Contents, licences_of, run, written

# Importing torch has loaded the first four, every system has gcc_s, and a sanitizer is preloaded.
_NOT_OURS = re.compile(r"lib(torch|c10|nccl|cudart|gcc_s|asan|ubsan)\b|lib(torch|c10)_")
_STDCXX = "libstdc++.so.6"


def _needed(file: Path) -> list[str]:
    return run(PATCHELF, "--print-needed", file).split()


def _own_libraries(extension: Path, loaded: dict[str, Path]) -> dict[str, Path]:
    found: dict[str, Path] = {}
    waiting = _needed(extension)
    while waiting:
        name = waiting.pop()
        if name in loaded and name not in found and not _NOT_OURS.match(name):
            found[name] = loaded[name]
            waiting += _needed(loaded[name])
    return found


def _renamed(name: str) -> str:
    """A process has one library of each name, and other packages bring other versions."""
    return name.replace(".so", "-tandem.so", 1)


def _relinked(file: Path, name: str, libraries: dict[str, Path], scratch: Path) -> Path:
    """A copy that, as `name` in the wheel, loads the wheel's own libraries."""
    copy = Path(shutil.copyfile(file, scratch / Path(name).name))
    is_library = Path(name).parent.name == "lib"
    changes = [w for old in libraries for w in ("--replace-needed", old, _renamed(old))]
    run(PATCHELF, "--remove-rpath", copy)
    run(PATCHELF, *changes, "--set-soname", copy.name, copy)
    run(PATCHELF, "--force-rpath", "--set-rpath", "$ORIGIN" if is_library else "$ORIGIN/lib", copy)
    if not is_library:
        # It goes first. So Tandem shares streams, locales and exceptions with torch, and takes from
        # the wheel's copy only what is newer than the system's.
        run(PATCHELF, "--add-needed", _STDCXX, copy)
    return copy


def _torch_version(loaded: dict[str, Path]) -> str:
    header = (loaded["libc10.so"].parents[1] / "include/torch/headeronly/version.h").read_text()
    return ".".join(re.findall(r"#define TORCH_VERSION_M(?:AJ|IN)OR (\d+)", header))


def _dist_info(manifest: dict[str, Any], torch: str) -> dict[str, str]:
    project = tomllib.loads(Path(manifest["project"]).read_text())["project"]
    needs = [f"torch=={torch}.*" if name == "torch" else name for name in project["dependencies"]]
    metadata = [
        "Metadata-Version: 2.4",
        f"Name: {project['name']}",
        f"Version: {manifest['version']}",
        f"Summary: {project['description']}",
        f"License-Expression: {project['license']}",
        f"Requires-Python: {project['requires-python']}",
        *(f"Requires-Dist: {need}" for need in needs),
    ]
    for extra, more in project["optional-dependencies"].items():
        metadata.append(f"Provides-Extra: {extra}")
        metadata += [f'Requires-Dist: {need}; extra == "{extra}"' for need in more]
    scripts = [f"{name} = {target}" for name, target in project["scripts"].items()]
    about = ["Wheel-Version: 1.0", "Generator: tandem", "Root-Is-Purelib: false"]
    files = {
        "METADATA": metadata,
        "WHEEL": [*about, f"Tag: {manifest['tag']}"],
        "entry_points.txt": ["[console_scripts]", *scripts],
    }
    return {name: "\n".join(lines) + "\n" for name, lines in files.items()}


def _contents(manifest: dict[str, Any], scratch: Path) -> Contents:
    def files(name: str) -> list[Path]:
        return [Path(file) for file in manifest[name]]

    loaded = shared_libraries.needed_by(files("extensions")[0])
    libraries = _own_libraries(files("extensions")[0], loaded)
    binaries = {f"tandem/{file.name}": file for file in files("extensions")}
    binaries |= {f"tandem/lib/{_renamed(name)}": file for name, file in libraries.items()}
    torch = _torch_version(loaded)
    built = {"version": manifest["version"], "torch": torch, "cuda": "libtorch_cuda.so" in loaded}
    info = f"tandem-{manifest['version']}.dist-info"
    licences = licences_of([*libraries.values(), *files("robots"), *files("compiled_in")], scratch)
    return {
        **{f"tandem/{file.name}": file for file in files("package")},
        **{f"tandem/_worker/{file.name}": file for file in files("worker")},
        **{f"tandem/{file}": file for file in files("configs")},
        **{f"tandem/share/tandem/mujoco/{file.name}": file for file in files("robots")},
        **{name: _relinked(file, name, libraries, scratch) for name, file in binaries.items()},
        "tandem/built.json": written(scratch / "built.json", json.dumps(built)),
        **{f"{info}/{name}": file for name, file in licences.items()},
        f"{info}/licenses/LICENSE": Path(manifest["licence"]),
        **{
            f"{info}/{name}": written(scratch / name, text)
            for name, text in _dist_info(manifest, torch).items()
        },
    }


def main() -> None:
    manifest = json.loads(Path(sys.argv[1]).read_text())
    with tempfile.TemporaryDirectory() as scratch, WheelFile(sys.argv[2], "w") as wheel:
        for name, file in _contents(manifest, Path(scratch)).items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            wheel.writestr(entry, file.read_bytes(), zipfile.ZIP_DEFLATED)
