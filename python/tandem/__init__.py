"""Distributed reinforcement learning whose result does not depend on its actors.

`train` runs a config, with environments, models and algorithms of your own if you like, and `load`
gives the trained policy. `train_on_ray` trains on a Ray cluster, and `sweep` many runs. `evaluate`
and `export` take a run further. For a training loop of your own there is `DistributedCollector`.
"""

from __future__ import annotations

from ._installed import CONFIGS, __version__  # isort: skip
from ._algorithms import Algorithm, Learner, register_algorithm
from ._catalogue import available
from ._collector import DistributedCollector
from ._errors import ConfigError
from ._model import Model
from ._models import Specs
from ._policy import Policy, load
from ._ray import train_on_ray
from ._run import Run
from ._simulator import Simulator
from ._sweep import compare, sweep
from ._train import Update, train
from ._trained import evaluate, export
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
