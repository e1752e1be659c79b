"""Distributed reinforcement learning whose result does not depend on its actors.

`train` runs a config, optionally with your own environment, model or algorithm. `load` returns the
trained policy, `evaluate` scores it, and `export` writes it for deployment. `sweep` trains many
runs, and `train_on_ray` trains on a Ray cluster. `DistributedCollector` feeds a custom loop.
"""

from __future__ import annotations

from ._installed import CONFIGS, __version__  # isort: skip
from ._algorithms import Algorithm, Learner, register_algorithm
from ._assembly import Specs
from ._catalogue import available
from ._collector import DistributedCollector
from ._engine_call import Update
from ._errors import ConfigError
from ._evaluate import evaluate, export
from ._model import Model
from ._policy import Policy, load
from ._ray import train_on_ray
from ._run import Run
from ._simulator import Simulator
from ._sweep import compare, sweep
from ._train import train
from ._vector import make_vec

__all__ = [
    "CONFIGS",
    "Algorithm",
    "ConfigError",
    "DistributedCollector",
    "Learner",
    "Model",
    "Policy",
    "Run",
    "Simulator",
    "Specs",
    "Update",
    "__version__",
    "available",
    "compare",
    "evaluate",
    "export",
    "load",
    "make_vec",
    "register_algorithm",
    "sweep",
    "train",
    "train_on_ray",
]
