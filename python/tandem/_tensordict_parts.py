"""Parts for the modules of tensordict.nn, and so for TorchRL's."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import Any

import torch
from torch import nn

from ._data import Key, as_key, nested, to_tensordict
from ._errors import ConfigError
from ._mlp import is_changed
from ._parts import Part, Tensors

LOG_PROB = ("action_log_prob",)
IS_INIT = ("is_init",)


def is_keyed(module: nn.Module) -> bool:
    # Without importing tensordict for a model that does not use it.
    library = sys.modules.get("tensordict.nn")
    return library is not None and isinstance(module, library.TensorDictModuleBase)


def _is_stock(module: nn.Module) -> bool:
    """Whether it does what the class that it comes from in tensordict or TorchRL does."""
    home = type(module).forward.__module__.partition(".")[0]
    return home in ("tensordict", "torchrl") and not is_changed(module)


def members(module: nn.Module) -> Iterator[nn.Module]:
    """A sequence is taken apart, so that each of its members can run in its own way."""
    from tensordict.nn import TensorDictSequential

    if isinstance(module, TensorDictSequential) and _is_stock(module):
        inner = list(module.module.values() if hasattr(module.module, "values") else module.module)
        if not module.partial_tolerant and all(map(is_keyed, inner)):
            for each in inner:
                yield from members(each)
            return
    yield module


def part_for(module: nn.Module) -> Part:
    from tensordict.nn import ProbabilisticTensorDictModule

    return Sampler(module) if isinstance(module, ProbabilisticTensorDictModule) else Keyed(module)


def _keys(keys: list[Any]) -> list[Key]:
    return list(dict.fromkeys(as_key(key) for key in keys if key != "_"))


def _container(keys: list[Key], inputs: Tensors) -> Any:
    given = [(key, each) for key, each in zip(keys, inputs, strict=True) if each is not None]
    return to_tensordict(nested(given), [given[0][1].shape[0]])


class Keyed(Part):
    """What it reads under a key, and writes under that key in "next", is recurrent state."""

    def __init__(self, module: nn.Module) -> None:
        from tensordict.nn import TensorDictModule

        super().__init__(module, _keys(module.in_keys), _keys(module.out_keys))
        self.state_keys = [key for key in self.in_keys if ("next", *key) in self.out_keys]
        if self.state_keys and IS_INIT not in self.in_keys:
            self.in_keys.append(IS_INIT)
        only_calls = type(module).forward is TensorDictModule.forward and not is_changed(module)
        if only_calls and len(self.out_keys) == 1 and getattr(module, "method", None) is None:
            self.network = module.module if isinstance(module.module, nn.Module) else None

    def compute(self, inputs: Tensors, deterministic: bool) -> Tensors:
        from tensordict.nn import InteractionType, set_interaction_type

        kind = InteractionType.DETERMINISTIC if deterministic else InteractionType.RANDOM
        with set_interaction_type(kind):
            written = self.module(_container(self.in_keys, inputs))
        return [written[key] for key in self.out_keys]

    def try_on(self, example: dict[Key, torch.Tensor]) -> None:
        try:
            super().try_on(example)
        except Exception as error:
            if self.state_keys:
                error.add_note(
                    "tandem: to find the shape of a recurrent state, its module is first called "
                    "with None for it, which must stand for zeros as in nn.GRUCell"
                )
            raise
        self.state = {key: torch.zeros_like(example["next", *key]) for key in self.state_keys}
        example.update(self.state)


class Distribution:
    """One of torch's, with one log-probability and one entropy for each row."""

    def __init__(self, inner: Any) -> None:
        self.inner = inner

    def sample(self) -> torch.Tensor:
        return self.inner.rsample() if self.inner.has_rsample else self.inner.sample()

    def mode(self) -> torch.Tensor:
        if hasattr(self.inner, "deterministic_sample"):
            return self.inner.deterministic_sample
        return self.inner.mode if self.inner.support.is_discrete else self.inner.mean

    def log_prob(self, action: torch.Tensor) -> torch.Tensor:
        return _summed(self.inner.log_prob(action))

    def entropy(self) -> torch.Tensor:
        try:
            return _summed(self.inner.entropy())
        except NotImplementedError:
            return -self.log_prob(self.sample())


def _summed(values: torch.Tensor) -> torch.Tensor:
    return values.flatten(1).sum(1) if values.dim() > 1 else values


class Sampler(Part):
    """A ProbabilisticTensorDictModule. The stock algorithms score actions with its distribution."""

    def __init__(self, module: nn.Module) -> None:
        scores = _keys(module.log_prob_keys)
        drawn = [key for key in _keys(module.out_keys) if key not in scores]
        if len(drawn) != 1:
            raise ConfigError(
                f"a {type(module).__name__} must draw one action, not {len(drawn)}; "
                "give each action a module of its own"
            )
        # TorchRL's losses may look for it under another name.
        others = [key for key in scores if key != LOG_PROB and drawn == [("action",)]]
        super().__init__(module, _keys(module.in_keys), [*drawn, *others, LOG_PROB])

    def is_categorical(self) -> bool:
        """Whether it does no more than Tandem's own sampler, which the kernels run."""
        module = self.module
        return (
            module.distribution_class is torch.distributions.Categorical
            and list(module.dist_keys) == ["logits"]
            and set(module.distribution_kwargs) <= {"validate_args"}
            and type(module).get_dist.__module__.startswith("tensordict.")
            and len(self.out_keys) == 2
        )

    def distribution(self, inputs: Tensors) -> Distribution:
        return Distribution(self.module.get_dist(_container(self.in_keys, inputs)))

    def compute(self, inputs: Tensors, deterministic: bool) -> Tensors:
        distribution = self.distribution(inputs)
        action = distribution.mode() if deterministic else distribution.sample()
        return [action, *[distribution.log_prob(action)] * (len(self.out_keys) - 1)]
