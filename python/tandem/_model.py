"""A job's model, for algorithms and loops that are written in Python."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import torch

from . import _core
from ._assembly import Pair
from ._data import to_tensordict

if TYPE_CHECKING:
    from tensordict import TensorDict


class Model:
    """A job's policy and value function, built in or made of your modules.

    The methods leave their input unchanged, and return a new TensorDict with gradients. With two
    batch dims the second is time, along which recurrent state is carried.
    """

    def __init__(self, pair: Pair) -> None:
        self._pair = pair

    @property
    def networks(self) -> Any:
        """Your factory's modules, with the weights being trained; None for a built-in model."""
        return next((part.origin for part in self._pair[0].parts()), None)

    def parameters(self) -> list[torch.Tensor]:
        """The parameters of the policy and the value function, each once. Update them in place."""
        every = [each for side in self._pair if side for each in side.parameters()]
        return list({id(each): each for each in every}.values())

    def act(self, data: TensorDict, *, deterministic: bool = False) -> TensorDict:
        """Runs the policy, and returns outputs such as `logits`, `action` and `action_log_prob`."""
        size = list(data.batch_size)
        return to_tensordict(self._pair[0].forward(data.to_dict(), size, deterministic), size)

    def value(self, data: TensorDict) -> TensorDict:
        """Runs the value function, and returns its outputs, such as `state_value`."""
        size = list(data.batch_size)
        return to_tensordict(self._value().forward(data.to_dict(), size, False), size)

    def evaluate_actions(self, data: TensorDict) -> TensorDict:
        """Returns `action_log_prob` of the actions in `data`, `entropy` and `state_value`."""
        size = list(data.batch_size)
        return to_tensordict(
            _core.scores((self._pair[0], self._value()), data.to_dict(), size), size
        )

    def gae(
        self, rollout: TensorDict, *, gamma: float = 0.99, gae_lambda: float = 0.95
    ) -> TensorDict:
        """Returns `advantage`, `value_target` and `state_value` by GAE, without gradients."""
        size = list(rollout.batch_size)
        return to_tensordict(
            _core.gae(self._value(), rollout.to_dict(), size, gamma, gae_lambda), size
        )

    def _value(self) -> _core.Module:
        if self._pair[1] is None:
            raise ValueError("this model has no value function")
        return self._pair[1]
