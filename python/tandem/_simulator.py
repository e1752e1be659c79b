"""The interface of a batched simulator."""

from __future__ import annotations

import abc
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import torch

if TYPE_CHECKING:
    import gymnasium


class Simulator(abc.ABC):
    """Many environments as torch tensors on any device, with a row for each.

    It runs in the actor's own process. Its constructor gets `num_envs`, `device` if it has such a
    parameter, and the config's `env.args`. Draw random numbers from torch's global generators,
    which Tandem seeds. Where a space is a Dict, its values are dicts of tensors.
    """

    single_observation_space: gymnasium.Space[Any]
    single_action_space: gymnasium.Space[Any]
    agents: Sequence[str] = ()
    """The names of its agents, if it has several.

    Both spaces are then a Dict by agent, and so are observations, actions and rewards. The
    observation may have a global `state` too. An agent whose own observation is a Dict may have a
    bool `acts` in it, which says whether it moves in the next step. `terminated` and `truncated`
    are the game's, or dicts by agent. Either way, a game ends when no agent acts.
    """
    resets_itself: bool = False
    """Set it to have `reset` called after every step, so that nothing waits for a GPU."""

    @abc.abstractmethod
    def reset(self, mask: torch.Tensor) -> Any:
        """Starts an episode in the rows where `mask` is true, and gives all rows' observation."""

    @abc.abstractmethod
    def step(self, action: Any) -> tuple[Any, ...]:
        """Gives observation, reward, terminated, truncated, and optionally a dict of info.

        Where an episode ends, the observation is its last, and `reset` follows.
        """

    def get_state(self) -> Mapping[str, Any] | None:
        """All that a new instance needs to go on, as tensors by name.

        Without it, episodes restart when an actor is lost or a run is resumed.
        """
        return None

    def set_state(self, state: Mapping[str, Any]) -> None:
        """Takes copies of what `get_state` gave, on the simulator's device."""
        raise NotImplementedError(f"{type(self).__name__} has get_state, and so needs set_state")

    def close(self) -> None:  # noqa: B027
        """Called when Tandem has no more use for it."""
