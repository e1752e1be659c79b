"""Writes plain data as bytes, and reads it back with its types.

It is not pickle, since reading a checkpoint must run no code. The bytes are texts, as in
protocol.py: JSON, and then the contents of each array. A container is [its kind, its parts...].
"""

from __future__ import annotations

import json
from collections import deque
from typing import Any

import numpy as np

from .protocol import text, texts_in


def encode(data: Any) -> bytes:
    """Raises TypeError for anything that is not plain."""
    arrays: list[bytes] = []

    def tree(value: Any) -> Any:
        kind = type(value)
        if value is None or kind in (bool, int, float, str):
            return value
        if kind in (list, tuple):
            return [kind.__name__, [tree(part) for part in value]]
        if kind is deque:
            return ["deque", [tree(part) for part in value], value.maxlen]
        if kind is dict:
            return ["dict", [tree(pair) for pair in value.items()]]
        if kind is bytes:
            arrays.append(value)
            return ["bytes"]
        if (kind is np.ndarray or isinstance(value, np.generic)) and value.dtype.kind in "biufc":
            arrays.append(value.tobytes())
            return ["array" if kind is np.ndarray else "scalar", value.dtype.str, value.shape]
        raise TypeError(f"a {kind.__name__} is not plain data")

    head = json.dumps(tree(data)).encode()
    return b"".join(text(part) for part in (head, *arrays))


def decode(data: memoryview) -> Any:
    head, *rest = texts_in(data)
    arrays = iter(rest)

    def value_of(tree: Any) -> Any:
        if not isinstance(tree, list):
            return tree
        kind = tree[0]
        if kind == "bytes":
            return bytes(next(arrays))
        if kind in ("array", "scalar"):
            array = np.frombuffer(next(arrays), tree[1]).reshape(tree[2]).copy()
            return array if kind == "array" else array[()]
        parts = [value_of(part) for part in tree[1]]
        if kind == "deque":
            return deque(parts, tree[2])
        return {"list": list, "tuple": tuple, "dict": dict}[kind](parts)

    return value_of(json.loads(bytes(head)))
