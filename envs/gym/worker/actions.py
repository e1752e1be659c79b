"""Reads Tandem's actions as the environment takes them."""

from __future__ import annotations

from typing import Any

import numpy as np

from .spaces import Array, assemble, leaves_of, parts_of


def for_env(leaf: Array, rows: Any) -> Any:
    if leaf.shifted:
        rows = rows + leaf.start
    rows = rows.astype(leaf.space.dtype)
    return rows.clip(leaf.low, leaf.high) if leaf.kind == "box" else rows


class Actions:
    def __init__(self, space: Any, size: int) -> None:
        self.space, self.size = space, size
        self.leaves = [Array(leaf) for leaf in leaves_of(space, ["action"])]
        self.row = np.dtype([("", leaf.dtype, leaf.shape) for leaf in self.leaves])
        self.nested = parts_of(space) is not None
        first = self.leaves[0]
        self.is_index = not self.nested and first.kind == "discrete" and not first.shifted

    def columns(self, data: memoryview) -> list[Any]:
        """A new array for each leaf, with all rows."""
        rows = np.ndarray(self.size, self.row, data)
        return [for_env(leaf, rows[f"f{i}"]) for i, leaf in enumerate(self.leaves)]

    def by_row(self, data: memoryview) -> list[Any]:
        if self.is_index:
            return data.cast("q").tolist()
        columns = [
            rows.tolist()
            if self.leaves[i].kind == "discrete"
            else [rows[row, ...] for row in range(self.size)]
            for i, rows in enumerate(self.columns(data))
        ]
        if not self.nested:
            return list(columns[0])
        return [assemble(self.space, (of[row] for of in columns)) for row in range(self.size)]
