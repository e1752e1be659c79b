"""Runs the peers: the Python ones in their environments, and RLtools' built examples."""

import json
import re
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from driver.environments import JAX, MAIN, NUMPY1, PEERS
from driver.process import RunError, run
from driver.results import Sample

_VERSIONS = """import sys, importlib.metadata as m
print(", ".join(f"{name} {m.version(name)}" for name in sys.argv[1:]))"""


class Peer:
    """It is installed on its first use, and a failure to install is remembered."""

    def __init__(self, name: str, module: str, packages: str, install: Callable[[], Path]) -> None:
        self.name, self.install, self.versions = name, install, ""
        self._module, self._packages = module, packages.split()
        self._python: Path | RunError | None = None

    def _installed(self) -> Path:
        if self._python is None:
            try:
                self._python = self.install()
                self.versions = run([self._python, "-c", _VERSIONS, *self._packages]).output.strip()
            except RunError as error:
                self._python = error
        if isinstance(self._python, RunError):
            raise self._python
        return self._python

    def measure(
        self, function: str, options: Mapping[str, object], seed: int, trial: bool
    ) -> Sample:
        arguments = json.dumps({**options, "seed": seed, "trial": trial})
        finished = run(
            [self._installed(), "-B", PEERS / "run.py", f"{self._module}.{function}", arguments]
        )
        lines = re.findall(r'^\{"value".*$', finished.output, re.MULTILINE)
        if not lines:
            raise RunError(f"{self.name} printed no figure")
        return Sample(peak_mb=finished.peak_mb, **json.loads(lines[-1]))


SB3 = Peer("Stable-Baselines3", "sb3_workloads", "stable-baselines3 torch gymnasium", MAIN.python)
SB3_CONTRIB = Peer("sb3-contrib", "sb3_workloads", "sb3-contrib torch", MAIN.python)
SBX = Peer("SBX", "sbx_workloads", "sbx-rl jax", partial(MAIN.python, "requirements_sbx.txt"))
REJAX = Peer("Rejax", "rejax_workloads", "rejax jax gymnax", JAX.python)
MEMORAX = Peer(
    "Memorax",
    "memorax_workloads",
    "memorax jax",
    partial(JAX.python, "requirements_memorax.txt", "--no-deps"),
)
TORCHRL = Peer("TorchRL", "torchrl_workloads", "torchrl tensordict torch gymnasium", MAIN.python)
BARE_LOOPS = Peer("Two bare loops", "gymnasium_workloads", "gymnasium", MAIN.python)
ENVPOOL = Peer(
    "EnvPool", "envpool_workloads", "envpool", partial(MAIN.python, "requirements_envpool.txt")
)
SAMPLE_FACTORY = Peer(
    "Sample Factory", "sample_factory_workloads", "sample-factory torch gymnasium", NUMPY1.python
)
PUFFERLIB = Peer(
    "PufferLib",
    "pufferlib_workloads",
    "pufferlib torch",
    partial(NUMPY1.python, "requirements_pufferlib.txt"),
)
ALL = [
    REJAX,
    MEMORAX,
    SBX,
    SB3,
    SB3_CONTRIB,
    TORCHRL,
    PUFFERLIB,
    SAMPLE_FACTORY,
    ENVPOOL,
    BARE_LOOPS,
]


def rltools(program: Path, threads: int, seed: int, trial: bool) -> Sample:
    """Its examples have their seed and their length compiled in."""
    variables = dict.fromkeys(["OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], str(threads))
    finished = run([program.absolute()], variables=variables)
    seconds = re.search(r"^Time: ([\d.]+)s", finished.output, re.MULTILINE)
    if not seconds:
        raise RunError(f'{program.name} printed no line such as "Time: 1.5s"')
    score = re.search(r"^Final return: (\S+)", finished.output, re.MULTILINE)
    return Sample(float(seconds[1]), finished.peak_mb, float(score[1]) if score else None)
