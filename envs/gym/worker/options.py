"""Turns the config's entries, which are texts, into keyword arguments."""

from __future__ import annotations

import ast
from typing import Any

WORDS = {"true": True, "false": False, "null": None, "inf": float("inf"), "-inf": float("-inf")}


def typed(text: str) -> Any:
    """A number, flag or Python literal if the text spells one, and otherwise the text."""
    if text.lower() in WORDS:
        return WORDS[text.lower()]
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return text


def with_lists(value: Any) -> Any:
    """A config's list of maps arrives as the sections 0, 1 and so on."""
    if not isinstance(value, dict):
        return value
    inner = {name: with_lists(part) for name, part in value.items()}
    numbered = inner and list(inner) == [str(i) for i in range(len(inner))]
    return list(inner.values()) if numbered else inner


def keywords(entries: list[dict[str, Any]]) -> dict[str, Any]:
    result: dict[str, Any] = {}
    for entry in entries:
        *sections, name = entry["name"].split(".")
        level = result
        for section in sections:
            level = level.setdefault(section, {})
        values = [typed(item) for item in entry["items"]]
        level[name] = values if entry["is_list"] else values[0]
    return {name: with_lists(value) for name, value in result.items()}
