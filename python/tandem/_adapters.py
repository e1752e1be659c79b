"""Holds what a batched simulator gives to its spaces, for python/extension/envs.cc."""

from __future__ import annotations

import abc
import weakref
from collections.abc import Mapping
from typing import Any

import torch

from ._data import Key, leaves, nested, pick
from ._errors import ConfigError
from ._simulator import Simulator
from ._spaces import to_leaf


def checked(value: Any, name: str, wanted: tuple[int, ...], dtype: Any) -> torch.Tensor:
    if not isinstance(value, torch.Tensor):
        raise TypeError(f"the simulator gave {name} as a {type(value).__name__}, not a tensor")
    size = wanted[0]
    is_one_number = wanted[1:] in ((), (1,)) and value.shape in ((size,), (size, 1))
    if value.shape != wanted and not is_one_number:
        raise ValueError(
            f"the simulator gave {name} the shape {list(value.shape)}, not {list(wanted)}"
        )
    is_integer = not (dtype.is_floating_point or dtype == torch.bool)
    if is_integer and torch.promote_types(value.dtype, dtype) != dtype:
        raise TypeError(f"the simulator gave {name} as {value.dtype}, not {dtype}")
    return value.detach().reshape(wanted).to(dtype)


class Spaces:
    """One agent's, or the only one's."""

    def __init__(self, observation: Any, action: Any, size: int, device: torch.device) -> None:
        from ._worker import spaces

        self.size, self.action_space, self.assemble = size, action, spaces.assemble
        self.seen = [spaces.Array(leaf) for leaf in spaces.observation_leaves(observation)]
        self.taken = [spaces.Array(leaf) for leaf in spaces.leaves_of(action, ["action"])]
        if shifted := [leaf for leaf in self.seen + self.taken if leaf.shifted]:
            raise ConfigError(f"{shifted[0]} must start at 0 in a batched simulator")
        self.observation_leaves = [to_leaf(leaf) for leaf in self.seen]
        self.action_leaves = [to_leaf(leaf) for leaf in self.taken]
        self.bounds = [(low.to(device), high.to(device)) for *_, low, high in self.action_leaves]
        self.masks: list[tuple[Key, Key]] = []
        if [leaf.kind for leaf in self.taken] in (["discrete"], ["multi"]):
            found = [leaf.key for leaf in self.seen if leaf.key == ["action_mask"]]
            self.masks = [(tuple(self.taken[0].key), tuple(key)) for key in found]

    def observation(self, given: Any) -> dict[str, Any]:
        found = []
        for leaf, (key, _, low, _) in zip(self.seen, self.observation_leaves, strict=True):
            try:
                value = pick(given, leaf.path)
            except (LookupError, TypeError):
                raise ValueError(f"the simulator's observation lacks {leaf.name}") from None
            found.append((key, checked(value, leaf.name, (self.size, *leaf.shape), low.dtype)))
        return nested(found)

    def action(self, actions: dict[str, Any]) -> Any:
        # New tensors, since the simulator may keep or change them.
        values = (
            pick(actions, leaf.key).clamp(*bounds)
            if leaf.kind == "box"
            else pick(actions, leaf.key).clone()
            for leaf, bounds in zip(self.taken, self.bounds, strict=True)
        )
        return self.assemble(self.action_space, values)


class Adapter(abc.ABC):
    # With several agents, the first has only any global state.
    spaces: Spaces
    agents: Mapping[str, Spaces] = {}

    def __init__(self, simulator: Simulator, size: int, device: str) -> None:
        self.simulator, self.size, self.device = simulator, size, torch.device(device)
        self.resets_every_step = bool(simulator.resets_every_step)
        weakref.finalize(self, simulator.close)

    @abc.abstractmethod
    def reset(self, mask: torch.Tensor) -> dict[str, Any]: ...

    @abc.abstractmethod
    def action(self, actions: dict[str, Any]) -> Any: ...

    @abc.abstractmethod
    def following(self, seen: Any, reward: Any, terminated: Any, truncated: Any) -> dict[str, Any]:
        """The entries of `next`."""

    def flag(self, value: Any, name: str) -> torch.Tensor:
        return checked(value, name, (self.size, 1), torch.bool)

    def outcome(self, reward: Any, terminated: Any, truncated: Any) -> dict[str, Any]:
        return {
            "reward": checked(reward, "the reward", (self.size, 1), torch.float32),
            "terminated": self.flag(terminated, "terminated"),
            "truncated": self.flag(truncated, "truncated"),
        }

    def step(self, actions: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        result = self.simulator.step(self.action(actions))
        if not isinstance(result, tuple) or len(result) not in (4, 5):
            raise TypeError(
                "a simulator's step gives observation, reward, terminated and truncated"
            )
        seen, reward, terminated, truncated, *info = result
        numbers = [
            (key, value)
            for key, value in leaves(info[0] if info and info[0] is not None else {})
            if isinstance(value, torch.Tensor) and value.shape in ((self.size,), (self.size, 1))
        ]
        return self.following(seen, reward, terminated, truncated), nested(numbers)

    def get_state(self) -> dict[str, Any] | None:
        state = self.simulator.get_state()
        return None if state is None else nested(leaves(state))

    def set_state(self, state: dict[str, Any]) -> None:
        self.simulator.set_state(nested((key, each.to(self.device)) for key, each in leaves(state)))


class SoloAdapter(Adapter):
    def __init__(self, simulator: Simulator, size: int, device: str) -> None:
        super().__init__(simulator, size, device)
        own = simulator.single_observation_space, simulator.single_action_space
        self.spaces = Spaces(*own, size, self.device)

    def reset(self, mask: torch.Tensor) -> dict[str, Any]:
        return self.spaces.observation(self.simulator.reset(mask.clone()))

    def action(self, actions: dict[str, Any]) -> Any:
        return self.spaces.action(actions)

    def following(self, seen: Any, reward: Any, terminated: Any, truncated: Any) -> dict[str, Any]:
        return self.spaces.observation(seen) | self.outcome(reward, terminated, truncated)


def of_agent(values: Any, agent: str, what: str) -> Any:
    try:
        return values[agent]
    except (LookupError, TypeError):
        raise ValueError(f"the simulator's {what} must be a dict that has {agent}") from None


class AgentsAdapter(Adapter):
    def __init__(self, simulator: Simulator, size: int, device: str) -> None:
        from gymnasium.spaces import Dict

        super().__init__(simulator, size, device)
        seen: Any = simulator.single_observation_space

        def without(space: Any, names: Any) -> Any:
            if not isinstance(space, Dict):
                return space
            return Dict([item for item in space.spaces.items() if item[0] not in names])

        self.agents = {
            agent: Spaces(
                without(of_agent(seen, agent, "observation space"), ["acts"]),
                of_agent(simulator.single_action_space, agent, "action space"),
                size,
                self.device,
            )
            for agent in simulator.agents
        }
        self.spaces = Spaces(without(seen, self.agents), Dict(), size, self.device)
        # Who has yet to end, for a simulator that does not say who acts.
        self.playing = torch.ones(len(self.agents), size, 1, dtype=torch.bool, device=device)

    def observation(self, given: Any, ended: torch.Tensor) -> dict[str, Any]:
        agents = {}
        for i, (agent, spaces) in enumerate(self.agents.items()):
            own = of_agent(given, agent, "observation")
            says = isinstance(own, Mapping) and "acts" in own
            acts = (self.flag(own["acts"], "acts") if says else self.playing[i]) & ~ended[i]
            agents[agent] = spaces.observation(own) | {"acts": acts}
            for _, (name,) in spaces.masks:
                mask = agents[agent][name]
                agents[agent][name] = mask.masked_fill(~acts & ~mask.any(1, keepdim=True).bool(), 1)
        return self.spaces.observation(given) | {"agents": agents}

    def reset(self, mask: torch.Tensor) -> dict[str, Any]:
        self.playing = self.playing | mask.unsqueeze(-1)
        return self.observation(self.simulator.reset(mask.clone()), torch.zeros_like(self.playing))

    def action(self, actions: dict[str, Any]) -> Any:
        return {agent: own.action(actions["agents"][agent]) for agent, own in self.agents.items()}

    def following(self, seen: Any, reward: Any, terminated: Any, truncated: Any) -> dict[str, Any]:
        outcomes = [
            self.outcome(
                of_agent(reward, agent, "reward"),
                *(
                    of_agent(flags, agent, "flags") if isinstance(flags, Mapping) else flags
                    for flags in (terminated, truncated)
                ),
            )
            for agent in self.agents
        ]
        cut = torch.stack([own["truncated"] for own in outcomes])
        ended = torch.stack([own["terminated"] for own in outcomes]) | cut
        self.playing = self.playing & ~ended
        following = self.observation(seen, ended)
        for own, outcome in zip(following["agents"].values(), outcomes, strict=True):
            own.update(outcome)
        over = ~torch.stack([own["acts"] for own in following["agents"].values()]).any(0)
        return following | {"terminated": over & ~cut.any(0), "truncated": over & cut.any(0)}

    def get_state(self) -> dict[str, Any] | None:
        state = super().get_state()
        return None if state is None else {"own": state, "playing": self.playing}

    def set_state(self, state: dict[str, Any]) -> None:
        super().set_state(state.get("own", {}))
        self.playing = state["playing"].to(self.device)
