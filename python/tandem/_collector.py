"""Rollouts from Tandem's actors, for a training loop of your own."""

from __future__ import annotations

import atexit
import contextlib
import functools
import itertools
import logging
import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Self

import torch
from torch import nn

from . import _assembly, _code, _core
from ._config import ConfigLike
from ._data import as_keys, to_rollout, to_tensordict
from ._host import announce
from ._job_config import Choice, config_for
from ._model import Model

if TYPE_CHECKING:
    from tensordict import TensorDict

_log = logging.getLogger("tandem")
_exiting = threading.Event()
# Each daemon thread that has made a collector or looped over one, with how to close the last.
_daemons = weakref.WeakKeyDictionary[threading.Thread, Callable[[], object]]()


def _note_daemon(close: Callable[[], object] = lambda: None) -> None:
    if (thread := threading.current_thread()).daemon:
        _daemons[thread] = close


@atexit.register
def _let_daemons_end() -> None:
    """Once the interpreter has ended, one that is inside torch would abort the process."""
    _exiting.set()
    for thread, close in list(_daemons.items()):
        close()
        # A thread that Python did not start cannot be joined.
        with contextlib.suppress(AssertionError, RuntimeError):
            thread.join(timeout=5)


def _given(policy: nn.Module, _: _assembly.Specs) -> nn.Module:
    return policy


def _zeros(shape: tuple[int, ...], dtype: torch.dtype, trained: bool | None) -> torch.Tensor:
    zeros = torch.zeros(shape, dtype=dtype)
    return zeros if trained is None else nn.Parameter(zeros, trained)


def _code_of(policy: nn.Module) -> str:
    """Without the weights, which actors get before each round."""
    weights = {id(each) for each in itertools.chain(policy.parameters(), policy.buffers())}

    def stand_in(value: Any) -> Any:
        if id(value) not in weights:
            return None
        trained = value.requires_grad if isinstance(value, nn.Parameter) else None
        return _zeros, (tuple(value.shape), value.dtype, trained)

    return _code.pickled(functools.partial(_given, policy), stand_in)


class DistributedCollector:
    """Iterates over rollouts of the batch size [environments, steps], until `total_frames`.

    Before each rollout it sends the policy's current weights to the actors. In sync mode the data
    depends only on the config and on those weights. Use it in a `with` statement, or call
    `shutdown`.

    Args:
        config: As for `train`. The sections of algorithms and of the optimiser are ignored.
        policy: The module that your optimiser trains: a TorchRL actor, or anything that a model
            factory may return as its actor. By default the config's model is used, as `self.model`.
        env: As for `train`.
        model: As for `train`, in place of `policy`.
        rollout_keys: The entries that you read, so that actors can leave out the rest.
        **keys: As for `train`.
    """

    model: Model
    """The policy, with the value function if the config's model has one."""

    def __init__(
        self,
        config: ConfigLike,
        policy: nn.Module | None = None,
        *,
        env: Choice = None,
        model: Choice = None,
        rollout_keys: Sequence[str | Sequence[str]] = (),
        **keys: Any,
    ) -> None:
        if policy is not None and not isinstance(policy, nn.Module):
            raise TypeError(f"the policy must be an nn.Module, not a {type(policy).__name__}")
        if policy is not None and (callable(model) or isinstance(model, str)):
            raise TypeError("give either a policy or a model, not both")
        _note_daemon()
        announce()
        self._frames = 0
        with _code.keeping_originals(), torch.inference_mode(False):
            settings = config_for(config, env, model, keys)
            for section in ("optimizer", "replay", *_core.algorithm_ids()):
                settings.section(section).mark_all_read()
            settings.erase("decay_frames")
            self._engine = _core.Collector(settings)
            self._close = weakref.finalize(self, self._engine.close)
            self._pair = (
                self._engine.new_model() if policy is None else self._take(policy, settings)
            )
            self._engine.open(as_keys(rollout_keys))
        self.model = Model(self._pair)
        self._held = self._tensors()

    def _tensors(self) -> list[torch.Tensor]:
        for part in self._pair[0].parts():
            part.keep_buffers()
        return [tensor for part in self._pair[0].parts() for _, tensor, _ in part.tensors()]

    def _take(self, policy: nn.Module, settings: _core.Config) -> _assembly.Pair:
        """Makes it the config's model."""
        for entry in settings.section("model").entries():
            if entry["name"].partition(".")[0] not in ("inputs", "initial_scale"):
                settings.erase(f"model.{entry['name']}")
        with torch.random.fork_rng(devices=[]):
            pair = _assembly.assemble(policy, self._engine.specs(), settings.section("model"))
        pair[0].to(str(next((each.device for each in policy.parameters()), "cpu")))
        settings.set("model.id", f"python:{type(policy).__module__}:{type(policy).__name__}")
        settings.set("model.code", _code_of(policy))
        return pair

    @property
    def frames(self) -> int:
        """The number of frames collected so far, over all learners."""
        return self._frames

    @property
    def address(self) -> str:
        """The HOST:PORT for `tandem actor --connect`; empty without actors."""
        return self._engine.address()

    def __len__(self) -> int:
        return -(-self._engine.total_frames() // self._engine.frames_per_round())

    def __iter__(self) -> Iterator[TensorDict]:
        if not self._close.alive and not _exiting.is_set():
            raise RuntimeError("the collector is closed")
        _note_daemon(self._close)
        while not _exiting.is_set() and self._frames < self._engine.total_frames():
            if list(map(id, self._tensors())) != list(map(id, self._held)):
                raise RuntimeError("a parameter of the policy was replaced; change it in place")
            try:
                rollout = self._engine.next(self._pair[0])
            finally:
                for line in self._engine.take_events():
                    is_usual = line.startswith(("listening", "actor_joined"))
                    _log.log(logging.INFO if is_usual else logging.WARNING, "%s", line)
            if rollout is None:
                return
            self._frames += self._engine.frames_per_round()
            yield to_rollout(*rollout)

    def state_dict(self) -> TensorDict:
        """The state of the environments and the transforms' statistics, without the policy."""
        return to_tensordict({**self._engine.save(), "frames": torch.tensor(self._frames)}, [])

    def load_state_dict(self, state: TensorDict) -> None:
        """Restores a `state_dict`. Call it before the first rollout."""
        self._engine.load(state.to_dict())
        self._frames = int(state["frames"])

    def shutdown(self) -> None:
        """Ends the actors, and any loop over this collector. Any thread may call it."""
        self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
