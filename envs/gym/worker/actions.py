"""Reads Tandem's actions as the environment takes them."""

from __future__ import annotations

from typing import Any

import numpy as np

from .spaces import Array, assemble, leaves_of, parts_of


def column_of(leaf: Array, rows: Any) -> list[Any]:
    if leaf.shifted:
        rows = rows + leaf.start
    if leaf.kind == "discrete":
        return list(rows.tolist())
    rows = rows.astype(leaf.space.dtype)
    if leaf.kind == "box":
        rows = rows.clip(leaf.low, leaf.high)
    return [rows[row, ...] for row in range(len(rows))]


class Actions:
    def __init__(self, space: Any, size: int) -> None:
        self.space, self.size = space, size
        self.leaves = [Array(leaf) for leaf in leaves_of(space, ["action"])]
        self.row = np.dtype([("", leaf.dtype, leaf.shape) for leaf in self.leaves])
        self.nested = parts_of(space) is not None

    def read(self, data: memoryview) -> list[Any]:
        """An action for each row."""
        rows = np.ndarray(self.size, self.row, data)
        columns = [column_of(leaf, rows[f"f{i}"]) for i, leaf in enumerate(self.leaves)]
        if not self.nested:
            return columns[0]
        return [assemble(self.space, (of[row] for of in columns)) for row in range(self.size)]
