"""Algorithms that are written in Python."""

from __future__ import annotations

import abc
import io
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import torch

from . import _code, _core
from ._assembly import Pair, Specs
from ._data import Key, as_keys, to_rollout
from ._errors import ConfigError
from ._model import Model
from ._spaces import to_space
from ._worker import code as coding

if TYPE_CHECKING:
    from tensordict import TensorDict

_Option = TypeVar("_Option", bool, int, float, str)

registered: dict[str, type[Algorithm]] = {}


class Learner:
    """An algorithm's access to the model, the config, and the job's other learners."""

    model: Model
    """The model to train."""
    specs: Specs
    """The action space, and the space of all observations, including any that the model skips."""
    rank: int
    """This learner's index, from 0."""
    count: int
    """The number of learners. With `learners.slices`, each slice counts as one."""
    decay_frames: int
    """The horizon for schedules, in frames."""
    frames: int
    """The job's frame count before the current rollout, over all learners."""

    def __init__(self, config: _core.Config, learners: _core.Learners, envs: int) -> None:
        self._config, self._learners, self._envs = config, learners, envs
        self._share: float | None = None

    def option(self, name: str, default: _Option) -> _Option:
        """Reads a config key, such as "a2c.gamma", as the type of `default`.

        Read every key in the algorithm's constructor, since a key that nothing reads is an error.
        """
        return self._config.get(name, default)

    def sum(self, tensor: torch.Tensor) -> torch.Tensor:
        """All-reduces a tensor by summing, without a gradient. Every learner must call it."""
        total = tensor.detach().clone(memory_format=torch.contiguous_format)
        self._learners.sum(total)
        return total

    def mean(self, tensor: torch.Tensor) -> torch.Tensor:
        """The mean of a tensor over all learners, weighted by their numbers of environments."""
        if self._share is None:
            self._share = self._envs / float(self.sum(torch.tensor(float(self._envs))))
        return self.sum(tensor * self._share)

    def average_gradients(self, parameters: Iterable[torch.Tensor] | None = None) -> None:
        """Averages gradients over all learners; by default those of the model's parameters."""
        if self.count == 1:
            return
        chosen = self.model.parameters() if parameters is None else parameters
        trained = [each for each in chosen if each.requires_grad]
        own = [torch.zeros_like(each) if each.grad is None else each.grad for each in trained]
        means = self.mean(torch.cat([each.flatten() for each in own]))
        for each, mean in zip(trained, means.split([each.numel() for each in own]), strict=True):
            each.grad = mean.view_as(each).to(each.dtype)


class Algorithm(abc.ABC):
    """The base class of a custom algorithm, which updates the model from each rollout.

    Tandem collects the rollouts, saves checkpoints, logs and evaluates. Draw random numbers from
    torch's global generator, which Tandem seeds for each update.
    """

    rollout_keys: Sequence[str | Sequence[str]] = ()
    """The entries that `update` reads, so that actors can leave the others out. Empty for all."""

    def __init__(self, learner: Learner) -> None:
        self.learner = learner

    @abc.abstractmethod
    def update(self, rollout: TensorDict) -> Mapping[str, float | torch.Tensor]:
        """Trains on this learner's rollout, [environments, steps], and returns metrics by name.

        Tandem averages them over the learners.
        """

    @abc.abstractmethod
    def state_dict(self) -> Mapping[str, Any]:
        """The state to checkpoint, apart from the model: tensors and plain values."""

    @abc.abstractmethod
    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Restores rank 0's `state_dict` when a run resumes."""


def register_algorithm(name: str, algorithm: type[Algorithm]) -> None:
    """Makes `algorithm: NAME` valid in the configs that this process trains."""
    if not (isinstance(algorithm, type) and issubclass(algorithm, Algorithm)):
        raise TypeError(f"{algorithm!r} is no subclass of tandem.Algorithm")
    if name in _core.algorithm_ids():
        raise ValueError(f"{name} is the name of a built-in algorithm")
    registered[name] = algorithm


class AlgorithmAdapter:
    """What python/extension/algorithms.cc calls."""

    def __init__(
        self,
        config: _core.Config,
        specs: _core.EnvSpecs,
        model: Pair,
        learners: _core.Learners,
        rank: int,
        count: int,
        envs: int,
        decay_frames: int,
    ) -> None:
        learner = self.learner = Learner(config, learners, envs)
        learner.rank, learner.count, learner.decay_frames = rank, count, decay_frames
        learner.model, learner.frames = Model(model), 0
        seen, taken = to_space(specs.observations(), "observation"), specs.actions()
        learner.specs = Specs(seen, to_space(taken, "action"))
        identifier = config.peek("algorithm", "")
        kind = _code.find(identifier, config.get("algorithm_code", coding.IMPORTED))
        if not (isinstance(kind, type) and issubclass(kind, Algorithm)):
            raise ConfigError(f"{identifier} is no subclass of tandem.Algorithm")
        self.algorithm = kind(learner)

    def update(self, rollout: dict[str, Any], size: list[int], frames: int) -> dict[str, float]:
        self.learner.frames = frames
        given = self.algorithm.update(to_rollout(rollout, size)) or {}
        metrics = {
            name: torch.as_tensor(given[name], dtype=torch.float64).item() for name in sorted(given)
        }
        for part in self.learner.model._pair[0].parts():
            part.keep_buffers()
        return metrics if self.learner.count == 1 else self.agreed(metrics)

    def rollout_keys(self) -> list[Key]:
        return as_keys(self.algorithm.rollout_keys)

    def agreed(self, metrics: dict[str, float]) -> dict[str, float]:
        weights = [each.detach().double() for each in self.learner.model.parameters()]
        total = sum(float(each.sum()) for each in weights)
        own = torch.tensor([total, *metrics.values()], dtype=torch.float64)
        mean_total, *means = self.learner.mean(own).tolist()
        slack = 1e-7 * sum(float(each.abs().sum()) for each in weights)
        if math.isfinite(mean_total) and abs(total - mean_total) > slack:
            raise RuntimeError(
                "the learners' weights differ after an update; "
                "call learner.average_gradients() before each step of the optimiser"
            )
        return dict(zip(metrics, means, strict=True))

    def save(self) -> dict[str, torch.Tensor]:
        written = io.BytesIO()
        torch.save(dict(self.algorithm.state_dict()), written)
        # Now, and not when the checkpoint is needed.
        written.seek(0)
        if unsafe := torch.serialization.get_unsafe_globals_in_checkpoint(written):
            raise TypeError(f"a state_dict holds only tensors and plain values, unlike {unsafe[0]}")
        return {"torch_save": torch.frombuffer(bytearray(written.getvalue()), dtype=torch.uint8)}

    def load(self, state: dict[str, torch.Tensor]) -> None:
        stored = io.BytesIO(state["torch_save"].numpy().tobytes())
        self.algorithm.load_state_dict(torch.load(stored, map_location="cpu", weights_only=True))
