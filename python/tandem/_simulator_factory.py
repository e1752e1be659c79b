"""Builds the user's batched simulators."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable
from typing import Any

import torch

from . import _code, _config, _core
from ._adapters import Adapter, AgentsAdapter, SoloAdapter
from ._errors import ConfigError
from ._simulator import Simulator
from ._vmas import Vmas
from ._worker import code as coding


def is_torchrl(kind: type) -> bool:
    library = sys.modules.get("torchrl.envs")
    return library is not None and issubclass(kind, library.EnvBase)


def is_vmas(kind: type) -> bool:
    library = sys.modules.get("vmas.simulator.environment")
    return library is not None and issubclass(kind, library.Environment)


def make(factory: Callable[..., Any], size: int, device: str, options: dict[str, Any]) -> Any:
    if "device" in inspect.signature(factory).parameters:
        options = {"device": torch.device(device), **options}
    with _code.seeded_from_torch():
        return coding.call_for_batch(factory, size, options)


def build(
    identifier: str, args: _core.Config, python: _core.Config, size: int, device: str
) -> Adapter:
    """The engine's factory for the ids python:MODULE:NAME."""
    factory = _code.find(identifier, python.peek("code", coding.IMPORTED))
    options = _config.keywords(args, python)
    args.mark_all_read()
    made = make(factory, size, device, options)
    if is_torchrl(type(made)):
        from ._torchrl import batched

        made = batched(made, lambda: make(factory, size, device, options), size)
    if is_vmas(type(made)):
        made = Vmas(made)
    if not isinstance(made, Simulator):
        raise ConfigError(
            f"{identifier} gave a {type(made).__name__}, which is no tandem.Simulator, and not "
            "TorchRL's or VMAS's; for Gymnasium, begin the id with gym: or gymvec:, and set "
            "env.python.code=import; for PettingZoo, begin it with pettingzoo:"
        )
    return (AgentsAdapter if made.agents else SoloAdapter)(made, size, device)
