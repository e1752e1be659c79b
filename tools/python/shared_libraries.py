"""Finds the shared libraries that a program needs beyond the system's own."""

import re
import subprocess
from pathlib import Path

# glibc, and the part of CUDA that comes with the driver.
_SYSTEM = re.compile(r"(ld-linux.*|lib(c|m|mvec|dl|pthread|rt|util|resolv|cuda|nvidia-ml))\.so\.")

# What a library opens by name from its own folder, and ldd therefore misses.
_OPENED_BY = {
    "libmkl_core.": r"libmkl_(def|mc3|avx\w+|vml_\w+)\.so\.\d+",
    "libtorch_cuda.": r"lib(torch_cuda_linalg|caffe2_nvrtc)\.so",
    "libcudnn.": r"libcudnn_\w+\.so\.\d+",
    "libnvrtc.": r"libnvrtc-builtins\.so\.\d+\.\d+",
}


def _loaded(file: Path) -> dict[str, Path]:
    listing = subprocess.run(["ldd", file], check=True, stdout=subprocess.PIPE, text=True).stdout
    found = {}
    for name, place in re.findall(r"^\s*(\S+) => (.+?)(?: \(0x\w+\))?$", listing, re.MULTILINE):
        if _SYSTEM.match(Path(name).name):
            continue
        if place == "not found":
            raise SystemExit(f"{file} needs {name}, which is not installed")
        found[name] = Path(place)
    return found


def needed_by(program: Path) -> dict[str, Path]:
    """Each library, under the name by which it is asked for."""
    found = _loaded(program)
    searched: set[str] = set()
    while name := min(found.keys() - searched, default=""):
        searched.add(name)
        for opener, pattern in _OPENED_BY.items():
            if not name.startswith(opener):
                continue
            for other in sorted(found[name].parent.iterdir()):
                if re.fullmatch(pattern, other.name):
                    found = {other.name: other, **_loaded(other), **found}
    return found
