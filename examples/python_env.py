"""An environment of your own in Python, with a Dict observation, a mask and `info`.

Tandem needs nothing beyond Gymnasium's interface. From this folder:

    tandem check-env python_env.yaml
    tandem train python_env.yaml
"""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

ITEMS = 6
CAPACITY = 1.5


class Knapsack(gymnasium.Env):
    """Pack items, one at a time, until no other fits. Each earns its value."""

    def __init__(self) -> None:
        self.action_space = spaces.Discrete(ITEMS)
        self.observation_space = spaces.Dict(
            values=spaces.Box(0, 1, (ITEMS,), np.float64),
            weights=spaces.Box(0, 1, (ITEMS,), np.float64),
            room=spaces.Box(0, CAPACITY, (1,), np.float64),
            # Found by its name, and of any dtype. It could also be in `info`, or come from a
            # method `action_masks()`.
            action_mask=spaces.MultiBinary(ITEMS),
        )

    def fitting(self) -> Any:
        return ~self.packed & (self.weights <= self.room)

    def observe(self) -> dict[str, Any]:
        return {
            "values": self.values,
            "weights": self.weights,
            "room": np.array([self.room]),
            "action_mask": self.fitting().astype(np.int8),
        }

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        # With all randomness from np_random, Tandem can replay an episode that an actor has lost.
        super().reset(seed=seed)
        self.values = self.np_random.uniform(0, 1, ITEMS)
        self.weights = self.np_random.uniform(0.2, 1, ITEMS)
        self.packed, self.room = np.zeros(ITEMS, bool), CAPACITY
        return self.observe(), {}

    def step(self, action: int) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self.fitting()[action]:
            raise ValueError(f"item {action} does not fit")
        self.packed[action] = True
        self.room -= self.weights[action]
        # The run logs these as info/items and info/weight; the config sums the second.
        info = {"items": self.packed.sum(), "weight": self.weights[action]}
        return self.observe(), self.values[action], not self.fitting().any(), False, info


gymnasium.register("Knapsack-v0", Knapsack)
