"""Picks the numbers out of `info`, in the form of Tandem's InfoLog."""

from __future__ import annotations

import contextlib
import functools
import struct
from typing import Any

import numpy as np

from .protocol import text

ROW_AND_VALUE = struct.Struct("<Id")
MAX_DEPTH = 8


@functools.lru_cache(maxsize=4096, typed=True)
def encoded(prefix: str, name: object) -> bytes:
    return text(f"{prefix}{name}".encode(errors="replace"))


class InfoLog:
    def __init__(self) -> None:
        self.parts: list[bytes] = []

    def add(self, row: int, info: Any, prefix: str = "", depth: int = 1) -> None:
        for name, value in info.items():
            if isinstance(value, (float, np.floating, np.integer)):
                self.parts += ROW_AND_VALUE.pack(row, value), encoded(prefix, name)
            elif isinstance(value, int) or getattr(value, "shape", None) == ():
                # Such as an array of one text, or an integer that no float holds.
                with contextlib.suppress(struct.error, OverflowError):
                    self.parts += ROW_AND_VALUE.pack(row, value), encoded(prefix, name)
            elif isinstance(value, dict) and depth < MAX_DEPTH:
                self.add(row, value, f"{prefix}{name}/", depth + 1)

    def take(self) -> bytes:
        parts, self.parts = self.parts, []
        return b"".join(parts)
