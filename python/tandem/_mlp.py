"""Recognises an nn.Sequential that Tandem's own kernels can run."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Iterator

import torch
from torch import nn

# In the order of tandem::Activation.
_ACTIVATIONS = (nn.Tanh, nn.ReLU, nn.ELU, nn.SiLU, nn.GELU)
# Of the letters that `_letter` gives.
_SHAPES = re.compile(r"(LA)*LA?|(LNA)*L(NA)?")


@dataclasses.dataclass
class Mlp:
    """As MlpLayers in modules/fused/mlp_layers.h."""

    parameters: list[torch.Tensor]
    activation: int
    layer_norm: bool
    activates_output: bool


def _layers(module: nn.Module) -> Iterator[nn.Module]:
    """Without those that leave a batch of vectors as it is."""
    if type(module) is nn.Sequential:
        for inner in module:
            yield from _layers(inner)
    elif type(module) is not nn.Identity and not (
        type(module) is nn.Flatten and (module.start_dim, module.end_dim) == (1, -1)
    ):
        yield module


def _letter(layer: nn.Module) -> str:
    kind = type(layer)
    if kind is nn.Linear and layer.bias is not None:
        return "L"
    if kind is nn.LayerNorm and layer.bias is not None and layer.bias.dim() == 1:
        return "N" if layer.eps == 1e-5 else "?"
    is_plain = getattr(layer, "alpha", 1) == 1 and getattr(layer, "approximate", "none") == "none"
    return "A" if kind in _ACTIVATIONS and is_plain else "?"


def is_changed(module: nn.Module) -> bool:
    """Whether hooks, or a `forward` of the instance, may make it do more than its class says."""
    hooks = ("_forward_hooks", "_forward_pre_hooks", "_backward_hooks", "_backward_pre_hooks")
    return "forward" in vars(module) or any(getattr(module, name) for name in hooks)


def as_mlp(module: nn.Module) -> Mlp | None:
    """For inputs that are a batch of vectors."""
    layers = list(_layers(module))
    letters = "".join(map(_letter, layers))
    kinds = {type(layer) for layer in layers} & set(_ACTIVATIONS)
    if not _SHAPES.fullmatch(letters) or len(kinds) > 1 or any(map(is_changed, module.modules())):
        return None
    weighted = [layer for layer in layers if type(layer) not in kinds]
    return Mlp(
        parameters=[tensor for layer in weighted for tensor in (layer.weight, layer.bias)],
        activation=_ACTIVATIONS.index(kinds.pop()) if kinds else 0,
        layer_norm="N" in letters,
        activates_output=letters.endswith("A"),
    )
