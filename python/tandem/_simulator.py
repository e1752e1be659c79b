"""The interface of a batched simulator."""

from __future__ import annotations

import abc
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import torch

if TYPE_CHECKING:
    import gymnasium


class Simulator(abc.ABC):
    """The base class of a batched environment in torch tensors, on any device.

    It runs in the actor's process. Its constructor gets `num_envs`, `device` if it has such a
    parameter, and the config's `env.args`. Draw random numbers from torch's global generators,
    which Tandem seeds. The values of a Dict space are dicts of tensors.
    """

    single_observation_space: gymnasium.Space[Any]
    """The observation space of one environment."""
    single_action_space: gymnasium.Space[Any]
    """The action space of one environment."""
    agents: Sequence[str] = ()
    """The names of its agents, if it has several.

    Both spaces are then a Dict by agent, and so are observations, actions and rewards. The
    observation may have a global `state` too. An agent whose own observation is a Dict may have a
    bool `acts` in it, which says whether it moves in the next step. `terminated` and `truncated`
    are the game's, or dicts by agent. Either way, a game ends when no agent acts.
    """
    resets_every_step: bool = False
    """If true, `reset` is called after every step, even with an all-false mask.

    Tandem then never has to read the done flags on the host, so a GPU is not synchronised.
    """

    @abc.abstractmethod
    def reset(self, mask: torch.Tensor) -> Any:
        """Resets the rows where `mask` is true, and returns the observation of all rows."""

    @abc.abstractmethod
    def step(self, action: Any) -> tuple[Any, ...]:
        """Returns observation, reward, terminated, truncated, and optionally a dict of info.

        Do not autoreset: where an episode ends, return its final observation. Tandem calls `reset`.
        """

    def get_state(self) -> Mapping[str, Any] | None:
        """Returns a snapshot, as tensors by name, from which a new instance can continue.

        Without it, episodes restart when an actor is lost or a run is resumed.
        """
        return None

    def set_state(self, state: Mapping[str, Any]) -> None:
        """Restores a snapshot. The tensors are copies, on the simulator's device."""
        raise NotImplementedError(f"{type(self).__name__} has get_state, and so needs set_state")

    def close(self) -> None:  # noqa: B027
        """Override it to release resources. Tandem calls it when it discards the instance."""
