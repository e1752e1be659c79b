"""Builds one PettingZoo environment, and gives its two APIs one form."""

from __future__ import annotations

import abc
import contextlib
import importlib
import sys
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from . import code
from .making import blaming_options, take_wrappers, wrapped
from .protocol import BadOptionError, BadValueError


class Step(NamedTuple):
    """By agent. Only those that are in the game, or have just left it, are there."""

    seen: Mapping[Any, Any]
    rewards: Mapping[Any, Any]
    terminated: Mapping[Any, Any]
    truncated: Mapping[Any, Any]
    infos: Mapping[Any, Any]
    # Who acts next. Without anyone, the game is over.
    acting: Collection[Any]


class Game(abc.ABC):
    def __init__(self, env: Any) -> None:
        self.env = env

    @abc.abstractmethod
    def reset(self, seed: int) -> Step: ...

    @abc.abstractmethod
    def step(self, actions: dict[Any, Any]) -> Step:
        """Takes those of the agents that act."""


class ParallelGame(Game):
    def reset(self, seed: int) -> Step:
        result = self.env.reset(seed=seed)
        if not isinstance(result, tuple) or len(result) != 2:
            raise BadValueError("reset must return the observations and the infos")
        return Step(result[0], {}, {}, {}, result[1], list(self.env.agents))

    def step(self, actions: dict[Any, Any]) -> Step:
        seen, rewards, terminated, truncated, infos = self.env.step(actions)
        acting = [one for one in self.env.agents if not (terminated.get(one) or truncated.get(one))]
        return Step(seen, rewards, terminated, truncated, infos, acting)


class AecGame(Game):
    def reset(self, seed: int) -> Step:
        self.env.reset(seed=seed)
        return self.next_turn()

    def step(self, actions: dict[Any, Any]) -> Step:
        self.env.step(actions[self.env.agent_selection])
        return self.next_turn()

    def next_turn(self) -> Step:
        """Also takes the empty steps by which agents that have ended leave."""
        env = self.env
        rewards, infos = dict(env.rewards), dict(env.infos)
        terminated, truncated = dict(env.terminations), dict(env.truncations)
        seen = {agent: env.observe(agent) for agent in env.agents}
        first = env.agent_selection
        while env.agents:
            agent = env.agent_selection
            if not (env.terminations[agent] or env.truncations[agent]):
                break
            terminated[agent], truncated[agent] = env.terminations[agent], env.truncations[agent]
            env.step(None)
            if agent in env.agents and env.agent_selection == agent:
                raise BadValueError(f"{agent} has ended, but stays in agents after step(None)")
        if env.agents and env.agent_selection != first:
            # Its mask may show only on its turn.
            seen[env.agent_selection] = env.observe(env.agent_selection)
            infos[env.agent_selection] = env.infos[env.agent_selection]
        acting = [env.agent_selection] if env.agents else []
        return Step(seen, rewards, terminated, truncated, infos, acting)


def library() -> Any:
    try:
        return importlib.import_module("pettingzoo")
    except ImportError as error:
        raise BadOptionError(
            f"{sys.executable} cannot run PettingZoo ({error}); install it with: "
            f"{sys.executable} -m pip install pettingzoo"
        ) from None


def from_registry(identifier: str, options: dict[str, Any]) -> Any:
    """The parallel form, if there is one."""
    pettingzoo = library()
    if not hasattr(pettingzoo, "make"):
        raise BadOptionError("this PettingZoo has no registry; use pettingzoo:MODULE:FACTORY")
    errors = importlib.import_module("pettingzoo.env_registry.exceptions")
    try:
        try:
            spec, kind = pettingzoo.spec("parallel", identifier), "parallel"
        except errors.PettingZooRegistryError:
            spec, kind = pettingzoo.spec("aec", identifier), "aec"
        return pettingzoo.make(kind, spec, **options)
    except errors.PettingZooRegistryError as error:
        raise BadOptionError(f"{error} (in {sys.executable})") from None


def bare(job: dict[str, Any], options: dict[str, Any]) -> Any:
    module, _, name = job["id"].rpartition(":")
    if job["code"] or (module and all(part.isidentifier() for part in name.split("."))):
        return code.call(code.find(job["id"], job["code"] or code.IMPORTED), **options)
    if module:
        importlib.import_module(module)
    return from_registry(name, options)


def make_game(job: dict[str, Any], options: dict[str, Any], closing: contextlib.ExitStack) -> Game:
    pettingzoo = library()
    wrappers = take_wrappers(options)
    with blaming_options():
        built = [bare(job, options)]
        if not isinstance(built[0], (pettingzoo.AECEnv, pettingzoo.ParallelEnv)):
            kind = type(built[0]).__name__
            raise BadOptionError(f"{job['id']} gave a {kind}, which is no ParallelEnv or AECEnv")
        closing.callback(lambda: built[-1].close())
        for wrapper in wrappers:
            built.append(wrapped(built[-1], wrapper))
    env = built[-1]
    if not getattr(env, "possible_agents", None):
        raise BadOptionError(f"{job['id']} needs possible_agents: all that may ever take part")
    return AecGame(env) if isinstance(env, pettingzoo.AECEnv) else ParallelGame(env)
