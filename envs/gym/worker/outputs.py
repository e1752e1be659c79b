"""Gathers what the environments return, and holds it to their spaces before Tandem sees it."""

from __future__ import annotations

import reprlib
from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import spaces

from .protocol import BadOptionError, BadValueError
from .spaces import SUPPORTED, Array, Leaf, leaves_of

# The step's own entries, which a Dict observation must not hide.
TAKEN = {"action", "reward", "done", "terminated", "truncated", "next"}
LARGEST_REWARD = float(np.finfo(np.float32).max)


def numbers_in(value: Any, name: str) -> Any:
    try:
        given = np.asarray(value)
        if given.dtype.kind == "O" and value is not None:
            given = given.astype(np.float64)
        if given.dtype.kind in "biuf":
            return given
    except (TypeError, ValueError):
        pass
    raise BadValueError(f"{name} is {reprlib.repr(value)}, where numbers are needed")


def reward_from(value: Any) -> float:
    given = numbers_in(value, "the reward")
    if given.size != 1:
        raise BadValueError(
            f"the reward has the shape {given.shape}, but must be one number; "
            "combine its parts in a wrapper, such as gymnasium.wrappers.TransformReward"
        )
    return float(given.item())


class Observation(Array):
    """One leaf of the observation, with a row for each environment."""

    def __init__(self, leaf: Leaf, size: int, warn: Callable[[str], None]) -> None:
        super().__init__(leaf)
        self.warn = warn
        self.rows = np.empty((size, *self.shape), self.own_dtype)
        self.rows[:] = np.zeros_like(self.low).clip(self.low, self.high)
        self.is_float = self.dtype.kind == "f"
        # Values from `least` to `most` need no closer look.
        self.least, self.most = self.low, self.high
        self.needs_check = self.dtype.kind != "b"
        if self.is_float:
            self.largest = np.finfo(self.dtype).max
            self.least = np.maximum(self.low, -self.largest)
            self.most = np.minimum(self.high, self.largest)
        elif self.needs_check:
            whole = np.iinfo(self.own_dtype)
            self.needs_check = bool((self.low > whole.min).any() or (self.high < whole.max).any())

    def store(self, row: int, value: Any) -> None:
        for step in self.path:
            try:
                value = value[step]
            except (LookupError, TypeError):
                raise BadValueError(f"the observation lacks {self.name}") from None
        exact = type(value) is np.ndarray and value.dtype == self.own_dtype
        self.rows[row] = value if exact and value.shape == self.shape else self.converted(value)

    def converted(self, value: Any) -> Any:
        given = numbers_in(value, self.name)
        if given.shape != self.shape:
            raise BadValueError(f"{self.name} has the shape {given.shape}, unlike {self.space}")
        if np.can_cast(given.dtype, self.own_dtype):
            return given
        with np.errstate(all="ignore"):
            kept = given.astype(self.own_dtype)
        lost = np.isinf(kept) & np.isfinite(given) if self.is_float else kept != given
        self.refuse(given, lost, f"which its space {self.space} cannot hold")
        return kept

    def refuse(self, values: Any, wrong: Any, reason: str) -> None:
        if wrong.any():
            raise BadValueError(f"{self.name} has the value {values[wrong][0]!s}, {reason}")

    def checked(self) -> Any:
        rows = self.rows
        if self.needs_check and not ((rows >= self.least) & (rows <= self.most)).all():
            self.look_closer(rows)
        return self.for_tandem(rows)

    def look_closer(self, rows: Any) -> None:
        outside = ~((rows >= self.low) & (rows <= self.high))
        fatal = outside & ~np.isfinite(rows) if self.is_float else outside
        self.refuse(rows, fatal, f"which is not in its space {self.space}")
        too_large = np.isfinite(rows) & (abs(rows) > self.largest)
        self.refuse(rows, too_large, f"which {self.dtype} cannot hold")
        if outside.any():
            self.warn(f"{self.name} has values outside its space {self.space}; they are kept")
            self.least, self.most = -self.largest, self.largest


class Outputs:
    """The last observation, reward and flags of each environment."""

    def __init__(self, space: Any, size: int, warn: Callable[[str], None]) -> None:
        spread = isinstance(space, spaces.Dict) and not TAKEN & set(space.spaces)
        leaves = leaves_of(space, [] if spread else ["observation"])
        usable = [leaf for leaf in leaves if isinstance(leaf.space, SUPPORTED)]
        if leaves and not usable:
            raise BadOptionError(f"{leaves[0]} is not supported")
        for leaf in leaves:
            if leaf not in usable:
                kind = type(leaf.space).__name__
                warn(f"the observation {leaf.name} is left out, since a {kind} is not supported")
        self.leaves = [Observation(leaf, size, warn) for leaf in usable]
        self.rewards = np.zeros(size, np.float32)
        self.terminated, self.truncated = bytearray(size), bytearray(size)

    def store(self, row: int, seen: Any, reward: Any, terminated: Any, truncated: Any) -> None:
        for leaf in self.leaves:
            leaf.store(row, seen)
        if type(reward) is not float:
            reward = reward_from(reward)
        if not -LARGEST_REWARD <= reward <= LARGEST_REWARD:
            raise BadValueError(f"the reward is {reward}, but must be finite in float32")
        self.rewards[row] = reward
        self.terminated[row], self.truncated[row] = bool(terminated), bool(truncated)

    def of_reset(self) -> list[Any]:
        return [leaf.checked() for leaf in self.leaves]

    def of_step(self) -> list[Any]:
        return [*self.of_reset(), self.rewards, self.terminated, self.truncated]
