"""What the package and the GPU bundle share: movable programs, licences, and the tar file."""

import shutil
import subprocess
import sys
import tarfile
from io import BufferedIOBase
from pathlib import Path

import licences

PATCHELF = Path(sys.executable).parent / "patchelf"

# Where each file of an archive comes from.
Contents = dict[str, Path]


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def written(file: Path, text: str) -> Path:
    file.write_text(text)
    return file


def relocated(program: Path, name: str, scratch: Path) -> Path:
    """A copy that, as `name` in an archive, loads its libraries from that archive's lib/."""
    copy = Path(shutil.copyfile(program, scratch / name.replace("/", "_")))
    copy.chmod(0o755)
    # Removing it first also wipes the old paths from the file.
    run(PATCHELF, "--remove-rpath", copy)
    run(PATCHELF, "--force-rpath", "--set-rpath", f"$ORIGIN/{'../' * name.count('/')}lib", copy)
    return copy


def licences_of(files: list[Path], scratch: Path) -> Contents:
    contents, lines = {}, []
    packages = {(found.name, found.version): found for found in map(licences.owner, files)}
    for _, package in sorted(packages.items()):
        contents.update({f"licenses/{package.name}/{name}": text for name, text in package.texts})
        lines.append(f"{package.name} {package.version}: {package.licence or 'not stated'}")
        if not package.texts:
            lines[-1] += " (no text was installed with it)"
            print(f"add the licence of {package.name} before you pass this on", file=sys.stderr)
    return {**contents, "licenses/INDEX": written(scratch / "INDEX", "\n".join(lines) + "\n")}


def write_tar(file: BufferedIOBase, folder: str, contents: Contents, programs: Contents) -> None:
    """Packs both under `folder`. The same contents give the same bytes."""
    with tarfile.TarFile(fileobj=file, mode="w", copybufsize=1 << 20) as archive:
        for name, source in sorted((contents | programs).items()):
            entry = tarfile.TarInfo(f"{folder}/{name}")
            entry.size = source.stat().st_size
            entry.mode = 0o755 if name in programs else 0o644
            entry.mtime = 946_684_800  # Some tools take a date of 0 for a missing file.
            with source.open("rb") as data:
                archive.addfile(entry, data)
