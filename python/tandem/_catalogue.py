"""What this installation has."""

from __future__ import annotations

import json
from typing import Any

from . import _algorithms, _core


def available() -> dict[str, dict[str, dict[str, Any]]]:
    """Lists the `environments`, `transforms`, `models`, `algorithms` and config `keys`.

    Each is a dict by name, as in `tandem list --json`. A transform's entry has its `options`, a
    C++ algorithm's its default `model`, and a key's its `defaults`.
    """
    found = dict(json.loads(_core.catalogue()))
    found["algorithms"] |= {name: {} for name in _algorithms.registered}
    return found
