"""Reports what an environment pays underneath its wrappers, which may change rewards and ends."""

from __future__ import annotations

import math
from types import MethodType
from typing import Any

import gymnasium

# In a reset's info: the wrappers began an episode, but not a new game. As in info_log.h.
GAME_GOES_ON = "game_goes_on"


# These stand in for the environment's own methods. They keep no reference to it, so that a copy of
# the environment, as in a search, steps only itself.
def noted_step(base: Any, *args: Any, **options: Any) -> Any:
    result = type(base).step(base, *args, **options)
    base.tandem_calls.append(result[1:-1])
    return result


def noted_reset(base: Any, *args: Any, **options: Any) -> Any:
    base.tandem_calls.append(None)
    return type(base).reset(base, *args, **options)


def as_number(reward: Any) -> float:
    try:
        return float(reward.item() if hasattr(reward, "item") else reward)
    except (TypeError, ValueError, RuntimeError):
        return math.nan  # A wrapper makes the reward, such as from a vector.


class TrueScore(gymnasium.Wrapper):  # type: ignore[misc]
    """Adds true_return and true_length to `info`: those of the game so far."""

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        base = env.unwrapped
        base.tandem_calls = []
        base.step, base.reset = MethodType(noted_step, base), MethodType(noted_reset, base)
        self.total, self.length, self.over = 0.0, 0, True

    def count_calls(self) -> bool:
        """Returns whether one was a reset."""
        base = self.unwrapped
        calls, base.tandem_calls = base.tandem_calls, []
        for call in calls:
            if call is None:
                self.total, self.length, self.over = 0.0, 0, False
            else:
                reward, *ends = call
                self.total += as_number(reward)
                self.length += 1
                self.over = self.over or any(ends)
        return any(call is None for call in calls)

    def reset(self, **options: Any) -> Any:
        seen, info = self.env.reset(**options)
        if self.count_calls() or self.over:
            return seen, info
        return seen, {**(info or {}), GAME_GOES_ON: True}

    def step(self, action: Any) -> Any:
        seen, reward, terminated, truncated, info = self.env.step(action)
        self.count_calls()
        self.over = self.over or bool(truncated)
        score = {"true_return": self.total, "true_length": self.length}
        return seen, reward, terminated, truncated, {**score, **(info or {})}
