"""Takes the results of a vector environment apart by row."""

from __future__ import annotations

from typing import Any

import numpy as np
from gymnasium.vector import AsyncVectorEnv, SyncVectorEnv

from .protocol import BadValueError
from .spaces import parts_of

# With Gymnasium's older name.
FINAL_OBSERVATION = ("final_obs", "final_observation")


def small(seed: int) -> int:
    """Some vector environments add the row to a seed, and need the sum to fit an int32."""
    return seed % 2**30


def row_of(space: Any, batch: Any, row: int) -> Any:
    """Takes a batch of members of the space."""
    parts = parts_of(space)
    if parts is None:
        return batch[row]
    return {name: row_of(part, batch[name], row) for name, part in parts}


def as_batch(tree: Any) -> Any:
    """Of one row."""
    if isinstance(tree, dict):
        return {name: as_batch(part) for name, part in tree.items()}
    return tuple(map(as_batch, tree)) if isinstance(tree, tuple) else np.asarray(tree)[None]


def infos_by_row(info: Any, size: int) -> list[dict[Any, Any]]:
    """Beside each name, "_" and the name may say which rows have it."""
    if isinstance(info, list):
        return [dict(own) for own in info]
    rows: list[dict[Any, Any]] = [{} for _ in range(size)]
    for name, values in (info or {}).items():
        if name in FINAL_OBSERVATION or (str(name)[:1] == "_" and str(name)[1:] in map(str, info)):
            continue
        if isinstance(values, dict):
            column = infos_by_row(values, size)
        elif isinstance(values, (list, tuple)) or getattr(values, "ndim", 0) > 0:
            column = values.tolist() if getattr(values, "ndim", 0) == 1 else values
        else:
            column = [values] * size
        if len(column) == size:
            present = info.get(f"_{name}")
            for row in range(size) if present is None else np.flatnonzero(present).tolist():
                rows[row][name] = column[row]
    return rows


def resets_in_the_same_step(env: Any) -> bool:
    mode = env.metadata.get("autoreset_mode")
    return bool(getattr(mode, "value", mode) == "SameStep")


def final_observation(env: Any, info: Any, row: int) -> Any:
    """Of a row that has ended. None if the step's own observation is that."""
    for name in FINAL_OBSERVATION:
        if isinstance(info, list) and name in info[row]:
            return info[row][name]
        if isinstance(info, dict) and name in info:
            final = info[name]
            is_batch = isinstance(final, (dict, tuple))
            return row_of(env.single_observation_space, final, row) if is_batch else final[row]
    if resets_in_the_same_step(env):
        raise BadValueError(
            'it resets in the same step, so a last observation must be in info["final_obs"]'
        )
    return None


class OneRow:
    """A vector environment of one row, as an ordinary environment."""

    def __init__(self, env: Any) -> None:
        self.env = env
        self.observation_space = env.single_observation_space
        self.action_space = env.single_action_space
        self.is_gymnasiums = isinstance(env.unwrapped, (SyncVectorEnv, AsyncVectorEnv))

    def reset(self, seed: int) -> tuple[Any, Any]:
        seen, info = self.env.reset(seed=seed if self.is_gymnasiums else small(seed))
        return row_of(self.observation_space, seen, 0), infos_by_row(info, 1)[0]

    def step(self, action: Any) -> tuple[Any, ...]:
        seen, rewards, terminated, truncated, info = self.env.step(as_batch(action))
        own = infos_by_row(info, 1)[0]
        final = final_observation(self.env, info, 0) if terminated[0] or truncated[0] else None
        seen = row_of(self.observation_space, seen, 0) if final is None else final
        return seen, rewards[0], terminated[0], truncated[0], own.get("final_info") or own
