"""Holds one leaf of the observation to its space, before Tandem sees it."""

from __future__ import annotations

import reprlib
from collections.abc import Callable
from typing import Any

import numpy as np

from .protocol import BadValueError
from .spaces import Array, Leaf


def numbers_in(value: Any, name: str) -> Any:
    try:
        given = np.asarray(value)
        if given.dtype.kind == "O" and value is not None:
            given = given.astype(np.float64)
        if given.dtype.kind in "biuf":
            return given
    except (TypeError, ValueError):
        pass
    raise BadValueError(f"{name} is {reprlib.repr(value)}, where numbers are needed")


class Observation(Array):
    """One leaf of the observation, with a row for each environment."""

    def __init__(self, leaf: Leaf, size: int, warn: Callable[[str], None]) -> None:
        super().__init__(leaf)
        self.warn = warn
        self.rows = np.empty((size, *self.shape), self.own_dtype)
        self.rows[:] = np.zeros_like(self.low).clip(self.low, self.high)
        # A call into NumPy costs a tenth of a small environment's step, so rows go in as bytes.
        self.row_bytes = [memoryview(row.reshape(-1).view(np.uint8)) for row in self.rows[:, None]]
        self.is_float = self.dtype.kind == "f"
        # Values from `least` to `most` need no closer look.
        self.least, self.most = self.low, self.high
        self.needs_check = self.dtype.kind != "b"
        if self.is_float:
            self.largest = np.finfo(self.dtype).max
            self.least = np.maximum(self.low, -self.largest)
            self.most = np.minimum(self.high, self.largest)
        elif self.needs_check:
            whole = np.iinfo(self.own_dtype)
            self.needs_check = bool((self.low > whole.min).any() or (self.high < whole.max).any())

    def find(self, value: Any) -> Any:
        for step in self.path:
            try:
                value = value[step]
            except (LookupError, TypeError):
                raise BadValueError(f"the observation lacks {self.name}") from None
        return value

    def store(self, row: int, value: Any) -> None:
        if self.path:
            value = self.find(value)
        if (
            type(value) is np.ndarray
            and value.dtype is self.own_dtype
            and value.shape == self.shape
        ):
            self.row_bytes[row][:] = value.tobytes()
        else:
            self.rows[row] = self.converted(value)

    def store_rows(self, chosen: Any, values: Any) -> None:
        self.rows[chosen] = self.converted(self.find(values), len(self.rows))[chosen]

    def converted(self, value: Any, *rows: int) -> Any:
        given = numbers_in(value, self.name)
        if given.shape != (*rows, *self.shape):
            unlike = f"{rows[0]} rows of {self.space}" if rows else self.space
            raise BadValueError(f"{self.name} has the shape {given.shape}, unlike {unlike}")
        if np.can_cast(given.dtype, self.own_dtype):
            return given
        with np.errstate(all="ignore"):
            kept = given.astype(self.own_dtype)
        lost = np.isinf(kept) & np.isfinite(given) if self.is_float else kept != given
        self.refuse(given, lost, f"which its space {self.space} cannot hold")
        return kept

    def refuse(self, values: Any, wrong: Any, reason: str) -> None:
        if wrong.any():
            raise BadValueError(f"{self.name} has the value {values[wrong][0]!s}, {reason}")

    def checked(self) -> Any:
        rows = self.rows
        if self.needs_check and 0 in (rows >= self.least).tobytes() + (rows <= self.most).tobytes():
            self.look_closer(rows)
        return self.for_tandem(rows)

    def look_closer(self, rows: Any) -> None:
        outside = ~((rows >= self.low) & (rows <= self.high))
        fatal = outside & ~np.isfinite(rows) if self.is_float else outside
        self.refuse(rows, fatal, f"which is not in its space {self.space}")
        too_large = np.isfinite(rows) & (abs(rows) > self.largest)
        self.refuse(rows, too_large, f"which {self.dtype} cannot hold")
        if outside.any():
            self.warn(f"{self.name} has values outside its space {self.space}; they are kept")
            self.least, self.most = -self.largest, self.largest
