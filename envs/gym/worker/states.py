"""The state of an environment that has calls for it, together with that of its wrappers."""

from __future__ import annotations

from typing import Any

import gymnasium

from . import plain_data
from .making import layers_of

# Attributes of a wrapper that no step changes.
FIXED = {"env", "_saved_kwargs", "_cached_spec", "_metadata"}


def attributes_of(wrapper: Any) -> dict[str, Any]:
    return {
        name: value
        for name, value in vars(wrapper).items()
        if not (name in FIXED or callable(value) or isinstance(value, gymnasium.Space))
    }


def get_state(env: Any) -> bytes:
    *wrappers, base = layers_of(env)
    if not hasattr(base, "set_state"):
        raise AttributeError("set_state")
    own = base.get_state()
    generator = base.np_random.bit_generator.state
    return plain_data.encode((own, generator, [attributes_of(wrapper) for wrapper in wrappers]))


def set_state(env: Any, state: memoryview) -> None:
    *wrappers, base = layers_of(env)
    own, generator, attributes = plain_data.decode(state)
    base.set_state(own)
    base.np_random.bit_generator.state = generator
    for wrapper in wrappers:
        vars(wrapper).update(attributes.pop(0))
