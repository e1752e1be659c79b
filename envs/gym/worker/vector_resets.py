"""Finds out how the rows of a vector environment can be reset."""

from __future__ import annotations

from typing import Any

import numpy as np
from gymnasium.vector import VectorObservationWrapper, VectorWrapper

from .making import layers_of
from .vector_making import MasksFromMethod

# They keep nothing for each row.
HARMLESS_RESETS = (VectorWrapper.reset, VectorObservationWrapper.reset, MasksFromMethod.reset)


class ResetOptions(dict[str, Any]):
    """Counts the requests for reset_mask.

    It also keeps that key, which SyncVectorEnv would pop before its wrappers look for it.
    """

    requests = 0

    def __contains__(self, name: object) -> bool:
        self.requests += name == "reset_mask"
        return super().__contains__(name)

    def __getitem__(self, name: str) -> Any:
        self.requests += name == "reset_mask"
        return super().__getitem__(name)

    def get(self, name: str, default: Any = None) -> Any:
        self.requests += name == "reset_mask"
        return super().get(name, default)

    def pop(self, name: str, default: Any = None) -> Any:
        return self.get(name, default)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, ()  # For the processes of an AsyncVectorEnv.


def options_for(env: Any, rows: Any) -> dict[str, Any]:
    kind = dict if env is env.unwrapped else ResetOptions
    return kind(reset_mask=rows.copy())


def takes_reset_mask(env: Any) -> bool:
    """A layer that ignores the option would restart all rows, and nothing else would show that."""
    env.reset()
    requests_within = 0
    for layer in reversed(layers_of(env)):
        options = ResetOptions(reset_mask=np.arange(env.num_envs) == 0)
        try:
            layer.reset(options=options)
        except Exception:
            return False
        if options.requests == requests_within and type(layer).reset not in HARMLESS_RESETS:
            return False
        requests_within = options.requests
    return True


def takes_a_seed_for_each_row(env: Any) -> bool:
    try:
        env.reset(seed=list(range(env.num_envs)))
    except Exception:
        return False
    return True
