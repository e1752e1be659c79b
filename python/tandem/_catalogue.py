"""What this installation has."""

from __future__ import annotations

import json

from . import _algorithms, _core


def available() -> dict[str, dict[str, list[str]]]:
    """Lists the `environments`, `transforms`, `models`, `algorithms` and config `keys`.

    Each is a dict by name, as in `tandem list --json`. Its values are a transform's options, an
    algorithm's default model, or a key's defaults.
    """
    found = dict(json.loads(_core.catalogue()))
    found["algorithms"] |= {name: [] for name in _algorithms.registered}
    return found
