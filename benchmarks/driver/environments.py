"""The virtual environments that hold the peers, below the project's cache folder."""

import os
import sys
from pathlib import Path

from driver.process import RunError, run
from driver.programs import ROOT

PEERS = ROOT / "benchmarks/peers"
_INSTALL_TIMEOUT_S = 3600


def _cache() -> Path:
    shared = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("TANDEM_CACHE") or shared / "tandem").absolute() / "peers"


def _pins(requirements: Path) -> list[str]:
    return [line for line in requirements.read_text().splitlines() if not line.startswith("#")]


def _path_without_cuda() -> str:
    """PufferLib builds for CUDA wherever it finds nvcc, and that fails without a GPU."""
    return os.pathsep.join(
        folder
        for folder in os.get_exec_path()
        if Path(folder, "cc").exists() or not Path(folder, "nvcc").exists()
    )


def _install(python: Path, requirements: Path, *flags: str | Path) -> None:
    # A copy in the environment says that these requirements were installed to the end.
    stamp = python.parents[1] / requirements.name
    if stamp.exists() and _pins(stamp) == _pins(requirements):
        return
    print(f"Installing {requirements.name} into {stamp.parent}", file=sys.stderr)
    try:
        command: list[str | Path] = [
            python,
            "-m",
            "pip",
            "install",
            "--no-cache-dir",
            "-r",
            requirements,
            *flags,
        ]
        run(command, timeout_s=_INSTALL_TIMEOUT_S, variables={"PATH": _path_without_cuda()})
    except RunError as error:
        log = stamp.with_suffix(".log")
        log.write_text(error.log)
        raise RunError(f"pip did not install {requirements.name} ({error}); see {log}") from error
    stamp.write_text(requirements.read_text())


class Environment:
    def __init__(self, name: str, requirements: str) -> None:
        self._folder = _cache() / name
        self._requirements = PEERS / requirements

    def python(self, addition: str = "", *flags: str) -> Path:
        """Installs what is missing. An addition that fails leaves the rest usable."""
        python, stamp = self._folder / "bin/python", self._folder / self._requirements.name
        if not (python.exists() and stamp.exists() and _pins(stamp) == _pins(self._requirements)):
            run([sys.executable, "-m", "venv", "--clear", self._folder])
        _install(python, self._requirements)
        if addition:
            # An isolated build would fetch a second torch, and might not match the first.
            _install(
                python, PEERS / addition, "-c", self._requirements, "--no-build-isolation", *flags
            )
        return python


MAIN = Environment("main", "requirements.txt")
JAX = Environment("jax", "requirements_jax.txt")
NUMPY1 = Environment("numpy1", "requirements_numpy1.txt")
