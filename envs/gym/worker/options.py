"""Turns the config's entries, which are texts with dotted names, into keyword arguments."""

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


class Options:
    """`dicts` and `typed_keys` have what the dotted names do not tell; see map_keys.h."""

    def __init__(self, job: dict[str, Any]) -> None:
        self.entries = job["args"]
        self.dicts, self.typed_keys = set(job["dicts"]), set(job["typed_keys"])

    def keywords(self) -> dict[str, Any]:
        """New on each call, since an environment may change them."""
        tree: dict[str, Any] = {}
        for entry in self.entries:
            *sections, name = self.keys_in(entry["name"])
            level = tree
            for section in sections:
                if not isinstance(level.get(section), dict):
                    level[section] = {}
                level = level[section]
            values = [typed(item) for item in entry["items"]]
            level[name] = values if entry["is_list"] else values[0]
        return {name: self.restored(value, name) for name, value in tree.items()}

    def keys_in(self, name: str) -> list[str]:
        keys: list[str] = []
        for part in name.split("."):
            so_far = ".".join(keys)
            if f"{so_far}.{part}" in self.typed_keys and so_far not in self.dicts:
                keys[-1] += f".{part}"  # The dot is a decimal point.
            else:
                keys.append(part)
        return keys

    def restored(self, value: Any, path: str) -> Any:
        if not isinstance(value, dict):
            return {} if value is None and path in self.dicts else value
        inner = {
            typed(key) if f"{path}.{key}" in self.typed_keys else key: self.restored(
                part, f"{path}.{key}"
            )
            for key, part in value.items()
        }
        # A list that holds more than plain values arrives as the sections 0, 1 and so on.
        is_list = path not in self.dicts and list(inner) == [str(i) for i in range(len(inner))]
        return list(inner.values()) if is_list else inner
