"""The user's modules as the engine calls them: on lists of tensors with one batch dim.

python/extension/python_module.cc is the other side.
"""

from __future__ import annotations

import abc
import copy
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self

import torch
from torch import nn

from ._data import Key
from ._errors import ConfigError
from ._mlp import Mlp, as_mlp

Tensors = list[torch.Tensor]


def _trainable_behind(outputs: Tensors) -> Iterator[torch.Tensor]:
    """The leaves of their autograd graph."""
    waiting, seen = [each.grad_fn for each in outputs], set()
    while waiting:
        node = waiting.pop()
        if node is not None and node not in seen:
            seen.add(node)
            waiting += [inner for inner, _ in node.next_functions]
            if hasattr(node, "variable"):
                yield node.variable


class Part(abc.ABC):
    """Runs one module. The engine holds its tensors, so they must stay the same objects."""

    def __init__(self, module: nn.Module, in_keys: Sequence[Key], out_keys: Sequence[Key]) -> None:
        self.module, self.in_keys, self.out_keys = module, list(in_keys), list(out_keys)
        self.name = type(module).__name__
        # Zeros like each recurrent state.
        self.state: dict[Key, torch.Tensor] = {}
        # All that the user's factory gave.
        self.origin: Any = None
        # The module that might be an MLP.
        self.network: nn.Module | None = None
        self.example: list[Any] = []
        self.changes_inputs = False
        self.modes = [(inner, inner.training) for inner in module.modules()]
        self.buffers: list[tuple[nn.Module, str, torch.Tensor]] = []

    @abc.abstractmethod
    def compute(self, inputs: Tensors, deterministic: bool) -> Tensors: ...

    def run(self, inputs: Tensors, deterministic: bool) -> Tensors:
        if self.changes_inputs:
            inputs = [each.clone() for each in inputs]
        outputs = self.compute(inputs, deterministic)
        self.keep_buffers()
        return outputs

    def try_on(self, example: dict[Key, torch.Tensor]) -> None:
        """Adds its outputs to the example. It changes nothing else, but for lazy layers."""
        for key in self.in_keys:
            if key not in example and ("next", *key) not in self.out_keys:
                there = ", ".join("/".join(other) for other in example)
                raise ConfigError(f"{self.name} reads {'/'.join(key)}, but there are only {there}")
        self.example = [example.get(key) for key in self.in_keys]
        outputs = self.try_again()
        example.update(zip(self.out_keys, (each.detach().cpu() for each in outputs), strict=True))
        inputs = self.example
        if len(inputs) != 1 or inputs[0] is None or inputs[0].dim() != 2:
            self.network = None
        self.buffers = [
            (inner, name, buffer)
            for inner in self.module.modules()
            for name, buffer in inner.named_buffers(recurse=False)
        ]

    def try_again(self) -> Tensors:
        with torch.inference_mode(False), torch.enable_grad():
            return self._try_again()

    def _try_again(self) -> Tensors:
        inputs = [
            each if each is None else each.to(self.device(), copy=True) for each in self.example
        ]
        given = {
            key: each for key, each in zip(self.in_keys, inputs, strict=True) if each is not None
        }
        versions = [each._version for each in given.values()]
        self.train(False)
        try:
            outputs = self.compute(inputs, deterministic=False)
        except Exception as error:
            seen = [f"{'/'.join(key)} as {x.dtype} {list(x.shape)}" for key, x in given.items()]
            error.add_note(f"tandem: {self.name} got {', '.join(seen)}; see also model.inputs")
            raise
        finally:
            self.train(True)
        self.changes_inputs = versions != [each._version for each in given.values()]
        own = {id(each) for each in self.module.parameters()}
        if foreign := [each for each in _trainable_behind(outputs) if id(each) not in own]:
            raise ConfigError(
                f"{self.name} computes with a trainable tensor {list(foreign[0].shape)} "
                "that is not among its parameters, and so would not be trained; keep layers in an "
                "nn.Module or an nn.ModuleList, and not behind a list, a lambda or a bound method"
            )
        return outputs

    def device(self) -> torch.device:
        tensors = itertools.chain(self.module.parameters(), self.module.buffers())
        return next((each.device for each in tensors), torch.device("cpu"))

    def keep_buffers(self) -> None:
        """Moves what was assigned to a buffer into the tensor that the engine holds."""
        for owner, name, held in self.buffers:
            now = owner._buffers[name]
            if now is held:
                continue
            if now.shape != held.shape:
                raise RuntimeError(f"the buffer {name} of {self.name} cannot change its shape")
            if now.device == held.device:
                held.data.copy_(now.detach())
            else:
                held.data = now
            owner._buffers[name] = held

    def tensors(self) -> list[tuple[str, torch.Tensor, bool]]:
        """Each with its name, and whether it is a parameter."""
        parameters = [(name, each, True) for name, each in self.module.named_parameters()]
        return parameters + [(name, each, False) for name, each in self.module.named_buffers()]

    def mlp(self) -> Mlp | None:
        return None if self.network is None else as_mlp(self.network)

    def train(self, on: bool) -> None:
        # A layer that the user has put in evaluation mode stays so.
        for inner, training in self.modes:
            inner.training = on and training

    def to(self, device: str) -> None:
        self.module.to(device)
        self.keep_buffers()

    def copy(self) -> Self:
        bare = copy.copy(self)
        bare.origin = None
        made = copy.deepcopy(bare)
        # A lambda in it would still call the original.
        made.try_again()
        return made


class PlainPart(Part):
    """An nn.Module that takes tensors, and gives so many numbers for each row."""

    def __init__(
        self,
        module: nn.Module,
        in_keys: Sequence[Key],
        arrange: Callable[[Tensors], Sequence[Any]],
        out_key: Key,
        width: int,
    ) -> None:
        """`arrange` makes the module's arguments of the inputs."""
        super().__init__(module, in_keys, [out_key])
        self.arrange, self.width, self.network = arrange, width, module

    def compute(self, inputs: Tensors, deterministic: bool) -> Tensors:
        output = self.module(*self.arrange(inputs))
        rows = inputs[0].shape[0]
        if not isinstance(output, torch.Tensor) or output.shape[:1] != (rows,):
            raise self.misfit(output, rows)
        if output.numel() != rows * self.width:
            raise self.misfit(output, rows)
        return [output if output.dim() == 2 else output.reshape(rows, self.width)]

    def misfit(self, output: Any, rows: int) -> ConfigError:
        is_tensor = isinstance(output, torch.Tensor)
        gave = f"the shape {list(output.shape)}" if is_tensor else f"a {type(output).__name__}"
        return ConfigError(
            f"the model's {self.name} must give {'/'.join(self.out_keys[0])} as a tensor of the "
            f"shape [{rows}, {self.width}] for {rows} rows, but gave {gave}"
        )
