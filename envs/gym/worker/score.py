"""Reports what an environment pays underneath its wrappers, which may change rewards and ends."""

from __future__ import annotations

import functools
import math
import weakref
from collections.abc import Callable
from typing import Any

import gymnasium

# In a reset's info: the wrappers began an episode, but not a new game. As in info_log.h.
GAME_GOES_ON = "game_goes_on"

# By the id of an unwrapped environment, what its calls have returned; None for a reset. Its class
# notes them and the instance stays as it is, so that wrappers can still copy and pickle it.
CALLS: dict[int, list[Any]] = {}


def noting(method: Callable[..., Any], is_reset: bool) -> Callable[..., Any]:
    @functools.wraps(method)
    def noted(base: Any, *args: Any, **kwargs: Any) -> Any:
        # Taken out meanwhile, so that a call within this one does not count.
        calls = CALLS.pop(id(base), None)
        if calls is None:
            return method(base, *args, **kwargs)
        try:
            result = method(base, *args, **kwargs)
        finally:
            CALLS[id(base)] = calls
        calls.append(None if is_reset else result[1:-1])
        return result

    return noted


@functools.cache
def note_calls_of(kind: Any) -> None:
    kind.step, kind.reset = noting(kind.step, is_reset=False), noting(kind.reset, is_reset=True)


def as_number(reward: Any) -> float:
    try:
        return float(reward.item() if hasattr(reward, "item") else reward)
    except (TypeError, ValueError, RuntimeError):
        return math.nan  # A wrapper makes the reward, such as from a vector.


class TrueScore(gymnasium.Wrapper):
    """Adds true_return and true_length to `info`: those of the game so far."""

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        base = env.unwrapped
        note_calls_of(base.__class__)
        CALLS[id(base)] = []
        weakref.finalize(base, CALLS.pop, id(base), None)
        self.total, self.length, self.over = 0.0, 0, True

    def count_calls(self) -> bool:
        """Returns whether one was a reset."""
        key = id(self.unwrapped)
        calls, CALLS[key] = CALLS[key], []
        for call in calls:
            if call is None:
                self.total, self.length, self.over = 0.0, 0, False
            else:
                reward, *ends = call
                self.total += as_number(reward)
                self.length += 1
                self.over = self.over or any(ends)
        return any(call is None for call in calls)

    def reset(self, **kwargs: Any) -> Any:
        seen, info = self.env.reset(**kwargs)
        if self.count_calls() or self.over:
            return seen, info
        return seen, {**(info or {}), GAME_GOES_ON: True}

    def step(self, action: Any) -> Any:
        seen, reward, terminated, truncated, info = self.env.step(action)
        self.count_calls()
        self.over = self.over or bool(truncated)
        score = {"true_return": self.total, "true_length": self.length} if self.length else {}
        return seen, reward, terminated, truncated, {**score, **(info or {})}
