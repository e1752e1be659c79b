"""The global random generators, which some environments use in place of their own."""

from __future__ import annotations

import random
import sys
from typing import Any

import numpy as np


def torch_generator() -> Any:
    """The CPU's, if the environment has imported torch."""
    return getattr(sys.modules.get("torch"), "default_generator", None)


def seed(value: int) -> None:
    random.seed(value)
    np.random.seed(value)
    if generator := torch_generator():
        generator.manual_seed(value)


def get_state() -> dict[str, Any]:
    version, words, normal = random.getstate()
    state = {
        "random": (version, np.array(words, np.uint32), normal),
        "numpy": np.random.get_state(legacy=False),
    }
    if generator := torch_generator():
        state["torch"] = generator.get_state().numpy()
    return state


def set_state(state: dict[str, Any]) -> None:
    version, words, normal = state["random"]
    random.setstate((version, tuple(words.tolist()), normal))
    np.random.set_state(state["numpy"])
    if "torch" in state and (generator := torch_generator()):
        generator.set_state(sys.modules["torch"].from_numpy(state["torch"]))
