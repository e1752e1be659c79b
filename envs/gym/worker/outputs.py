"""Gathers what the environments return, in the arrays that answer a request."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from .info import InfoLog
from .masks import Mask
from .observation import Observation, numbers_in
from .protocol import BadOptionError, BadValueError
from .spaces import SUPPORTED, observation_leaves

LARGEST_REWARD = float(np.finfo(np.float32).max)


def reward_from(value: Any) -> float:
    given = numbers_in(value, "the reward")
    if given.size != 1:
        raise BadValueError(
            f"the reward has the shape {given.shape}, but must be one number; "
            "combine its parts in a wrapper, such as gymnasium.wrappers.TransformReward"
        )
    return float(given.item())


def not_finite(reward: float) -> BadValueError:
    return BadValueError(f"the reward is {reward}, but must be finite in float32")


def one_for_each_row(values: Any, name: str, size: int) -> Any:
    given = numbers_in(values, name)
    if given.size != size:
        raise BadValueError(f"{name} has the shape {given.shape}, but there are {size} rows")
    return given.reshape(size).astype(np.float64)


class Outputs:
    """The last observation, mask, reward and flags of each environment, and a request's `info`."""

    def __init__(
        self, space: Any, masks: list[Mask], size: int, warn: Callable[[str], None]
    ) -> None:
        mask_paths = [mask.path for mask in masks if not mask.in_info]
        leaves = [
            leaf
            for leaf in observation_leaves(space)
            if not any(leaf.path[: len(path)] == path for path in mask_paths)
        ]
        usable = [leaf for leaf in leaves if isinstance(leaf.space, SUPPORTED)]
        if leaves and not usable:
            raise BadOptionError(f"{leaves[0]} is not supported")
        for leaf in leaves:
            if leaf not in usable:
                kind = type(leaf.space).__name__
                warn(f"the observation {leaf.name} is left out, since a {kind} is not supported")
        self.leaves = [Observation(leaf, size, warn) for leaf in usable]
        self.masks, self.size, self.warn = masks, size, warn
        self.rewards = np.zeros(size, np.float32)
        self.terminated, self.truncated = np.zeros(size, bool), np.zeros(size, bool)
        # The same memory, which is quicker to write one by one.
        self.reward_of, self.terminated_of, self.truncated_of = (
            memoryview(array) for array in (self.rewards, self.terminated, self.truncated)
        )
        self.info = InfoLog()
        self.unused_masks: set[str] = set()

    def watch_for(self, names: Iterable[str]) -> None:
        """Warns if an entry of the observation or of `info` has one of these names."""
        self.unused_masks = set(names)
        self.warn_of_masks({leaf.path[0] for leaf in self.leaves if leaf.path})

    def warn_of_masks(self, names: Iterable[Any]) -> None:
        for name in self.unused_masks.intersection(names):
            self.unused_masks.remove(name)
            self.warn(
                f"actions are not masked by {name}: that needs a Discrete or MultiDiscrete action, "
                "and a mask that fits it from the first reset on"
            )

    def begin(self) -> None:
        self.rewards.fill(0)
        self.info.take()  # What a request that failed has left.

    def store(
        self, row: int, seen: Any, reward: Any, terminated: Any, truncated: Any, info: Any
    ) -> None:
        for leaf in self.leaves:
            leaf.store(row, seen)
        self.store_outcome(row, reward, terminated, truncated)
        if info or self.masks:
            self.store_info(row, seen, info)

    def store_outcome(self, row: int, reward: Any, terminated: Any, truncated: Any) -> None:
        if type(reward) is not float:
            reward = reward_from(reward)
        if not -LARGEST_REWARD <= reward <= LARGEST_REWARD:
            raise not_finite(reward)
        self.reward_of[row] = reward
        self.terminated_of[row] = terminated
        self.truncated_of[row] = truncated

    def store_start(self, row: int, seen: Any, info: Any) -> None:
        self.store(row, seen, 0.0, False, False, info)

    def store_info(self, row: int, seen: Any, info: Any) -> None:
        """And the masks. It follows the row's flags."""
        for mask in self.masks:
            mask.store(row, seen, info, bool(self.terminated_of[row] or self.truncated_of[row]))
        if isinstance(info, (dict, Mapping)):
            self.info.add(row, info)
            self.warn_of_masks(info)

    def store_together(
        self, chosen: Any, seen: Any, rewards: Any, terminated: Any, truncated: Any
    ) -> None:
        """Takes the chosen rows of a vector environment's step."""
        for leaf in self.leaves:
            leaf.store_rows(chosen, seen)
        rewards = one_for_each_row(rewards, "the reward", self.size)[chosen]
        if not (finite := abs(rewards) <= LARGEST_REWARD).all():
            raise not_finite(rewards[~finite][0])
        self.rewards[chosen] = rewards
        self.terminated[chosen] = one_for_each_row(terminated, "terminated", self.size)[chosen]
        self.truncated[chosen] = one_for_each_row(truncated, "truncated", self.size)[chosen]

    def rows_in(self, seen: Any) -> int:
        return len(self.leaves[0].find(seen)) if self.leaves else self.size

    def observations(self) -> list[Any]:
        masks = [mask.checked(self.terminated | self.truncated) for mask in self.masks]
        return [leaf.checked() for leaf in self.leaves] + masks

    def of_reset(self) -> list[Any]:
        return [*self.observations(), self.info.take()]

    def of_step(self) -> list[Any]:
        flags = self.terminated, self.truncated
        return [*self.observations(), self.rewards, *flags, self.info.take()]
