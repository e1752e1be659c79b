"""Builds one environment, with its wrappers."""

from __future__ import annotations

import contextlib
import importlib
import sys
import traceback
from typing import Any

import gymnasium

from . import atari
from .protocol import BadOptionError

# Wrappers whose running statistics stay in this process, and the transforms that replace them.
REPLACEMENTS = {
    "NormalizeObservation": "RunningObservationNorm",
    "NormalizeReward": "RunningReturnNorm",
}


def layers_of(env: Any) -> list[Any]:
    """The wrappers from the outside in, and last the environment itself."""
    return [env, *layers_of(env.env)] if isinstance(env, gymnasium.Wrapper) else [env]


def wrapped(env: Any, wrapper: Any) -> Any:
    given = dict(wrapper) if isinstance(wrapper, dict) else {"id": wrapper}
    module, _, name = str(given.pop("id", "")).rpartition(":")
    found = getattr(importlib.import_module(module or "gymnasium.wrappers"), name, None)
    if not callable(found):
        raise BadOptionError(f"{wrapper!r} needs the id of a Gymnasium wrapper, or MODULE:NAME")
    return found(env, **given)


def make(env_id: str, options: dict[str, Any], closing: contextlib.ExitStack) -> Any:
    wrappers = options.pop("wrappers", [])
    try:
        env = gymnasium.make(env_id, **options)
        # With whichever wrappers it has by then, also if the next one fails.
        closing.callback(lambda: env.close())
        atari.adapt(env.unwrapped)
        for wrapper in wrappers if isinstance(wrappers, list) else [wrappers]:
            env = wrapped(env, wrapper)
    except (gymnasium.error.Error, ImportError) as error:
        raise BadOptionError(f"{error} (in {sys.executable})") from None
    except TypeError:
        raise BadOptionError(traceback.format_exc().rstrip()) from None
    return env


def warnings_about(env: Any) -> list[str]:
    names = {kind.__name__ for layer in layers_of(env) for kind in type(layer).__mro__}
    return [
        f"the wrapper {name} keeps statistics that evaluation, checkpoints and exports do not get, "
        f"so scores will be wrong; put {transform} in env.transforms instead"
        for name, transform in REPLACEMENTS.items()
        if name in names
    ]
