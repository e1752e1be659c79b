"""What this installation has."""

from __future__ import annotations

import json

from . import _algorithms, _core


def available() -> dict[str, dict[str, list[str]]]:
    """What `tandem list` shows: `environments`, `transforms`, `models`, `algorithms` and `keys`.

    Each is a dict by name, of a transform's options, an algorithm's model or a key's defaults.
    """
    found = dict(json.loads(_core.catalogue()))
    found["algorithms"] |= {name: [] for name in _algorithms.registered}
    return found
