"""Builds a vector environment, and finds out how its rows can be reset."""

from __future__ import annotations

import contextlib
import functools
import importlib
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AsyncVectorEnv, SyncVectorEnv, VectorWrapper

from . import masks
from .making import blaming_options, layered, take_wrappers, warnings_about
from .protocol import BadOptionError


class Pool:
    """EnvPool takes a seed only as it is built, so a seeded reset builds it anew."""

    def __init__(self, make: Callable[..., Any]) -> None:
        self.make, self.pool = make, make(seed=0)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.pool, name)

    def reset(self, seed: Any = None, options: Any = None) -> Any:
        if seed is not None:
            old, self.pool = self.pool, self.make(seed=int(seed))
            old.close()
        return self.pool.reset(options=options)


class MasksFromMethod(VectorWrapper):  # type: ignore[misc]
    """Puts what a vector environment's own `action_masks()` returns into `info`."""

    def with_masks(self, result: Any) -> Any:
        *rest, info = result
        return *rest, {**(info or {}), masks.METHOD: self.unwrapped.action_masks()}

    def reset(self, **options: Any) -> Any:
        return self.with_masks(self.env.reset(**options))

    def step(self, actions: Any) -> Any:
        return self.with_masks(self.env.step(actions))


def from_registry(name: str, options: dict[str, Any], size: int, finds_masks: bool) -> Any:
    wrappers = take_wrappers(options)
    own = gymnasium.spec(name).vector_entry_point is not None and not wrappers
    mode = options.setdefault("vectorization_mode", "vector_entry_point" if own else "sync")
    if wrappers or mode != "vector_entry_point":
        options["wrappers"] = [lambda env: [*layered(env, wrappers, finds_masks)][-1]]
    try:
        return gymnasium.make_vec(name, size, **options)
    except ValueError as error:
        raise BadOptionError(str(error)) from None


def make_vector(
    env_id: str,
    options: dict[str, Any],
    size: int,
    finds_masks: bool,
    closing: contextlib.ExitStack,
) -> Any:
    if "num_envs" in options:
        raise BadOptionError("num_envs is for Tandem to give; set env.envs_per_shard or --envs")
    module, _, name = env_id.rpartition(":")
    with blaming_options():
        imported = importlib.import_module(module or "gymnasium")
        if module == "envpool":
            try:
                env = Pool(
                    functools.partial(imported.make_gymnasium, name, num_envs=size, **options)
                )
            except AssertionError as error:
                raise BadOptionError(str(error)) from None
        else:
            env = from_registry(name, options, size, finds_masks)
    closing.callback(env.close)
    if env.num_envs != size:
        raise BadOptionError(f"it was asked for {size} environments, and has {env.num_envs}")
    base = env.unwrapped
    if isinstance(base, AsyncVectorEnv) and not base.shared_memory:
        raise BadOptionError("without shared_memory, AsyncVectorEnv resets twice after an episode")
    if finds_masks and callable(getattr(base, masks.METHOD, None)):
        return MasksFromMethod(env)
    return env


def warnings_about_vector(env: Any) -> list[str]:
    base = env.unwrapped
    warnings = warnings_about(env)
    if isinstance(base, SyncVectorEnv):
        warnings += warnings_about(base.envs[0])
    if type(base).__name__ == "AtariVectorEnv":
        given = base.spec.kwargs if base.spec else {}
        if given.get("reward_clipping", True) or given.get("episodic_life"):
            warnings.append(
                "reward_clipping, which is on by default, and episodic_life hide the game's score; "
                "turn them off, and put RewardClipping in env.transforms"
            )
    return warnings


class WatchedOptions(dict[str, Any]):
    """Notices whether anyone asks for reset_mask."""

    asked = False

    def __contains__(self, name: object) -> bool:
        self.asked = self.asked or name == "reset_mask"
        return super().__contains__(name)

    def __getitem__(self, name: str) -> Any:
        self.__contains__(name)
        return super().__getitem__(name)

    def get(self, name: str, default: Any = None) -> Any:
        self.__contains__(name)
        return super().get(name, default)

    def pop(self, name: str, *default: Any) -> Any:
        self.__contains__(name)
        return super().pop(name, *default)


def takes_reset_mask(env: Any) -> bool:
    """One that ignores the option would restart all rows, and nothing else would show that."""
    if isinstance(env.unwrapped, AsyncVectorEnv):
        return "autoreset_mode" in env.metadata  # It would send the options to its processes.
    env.reset()
    options = WatchedOptions(reset_mask=np.arange(env.num_envs) == 0)
    try:
        env.unwrapped.reset(options=options)
    except Exception:
        return False
    return options.asked


def takes_a_seed_for_each_row(env: Any) -> bool:
    try:
        env.reset(seed=list(range(env.num_envs)))
    except Exception:
        return False
    return True
