"""From the arguments of `train` and its kin to the engine's config."""

from __future__ import annotations

import json
import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from . import _core
from ._errors import ConfigError
from ._installed import CONFIGS
from ._worker.options import Options, typed

ConfigLike = str | os.PathLike[str] | Mapping[str, Any]

_MAX_DEPTH = 16


def shipped(name: str) -> str:
    """The path of a shipped config for a name such as cartpole_ppo, unless a file has that name."""
    own = CONFIGS / f"{name}.yaml"
    is_name = not Path(name).is_absolute() and not Path(name).is_file()
    return str(own) if is_name and own.is_file() else name


def _as_yaml(value: Any, name: str, depth: int = 0) -> str:
    if depth > _MAX_DEPTH:
        raise ConfigError(f"{name} is too deep: a config may have at most {_MAX_DEPTH} levels")
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        if name.startswith("model.") and not (value and all(type(key) is str for key in value)):
            raise ConfigError(
                f"{name} must have keys, all strings; use functools.partial for others"
            )
        pairs = [
            f"{json.dumps(key, ensure_ascii=False)}: "
            + _as_yaml(part, f"{name}.{key}".lstrip("."), depth + 1)
            for key, part in value.items()
        ]
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, (list, tuple, range)):
        return "[" + ", ".join(_as_yaml(part, name, depth + 1) for part in value) + "]"
    if isinstance(value, (str, os.PathLike)):
        text = os.fspath(value)
        # Python code gets its options with the types that they spell.
        if (
            name.startswith(("env.args.", "eval.env_args.", "curriculum.", "model."))
            and typed(text) != text
        ):
            text = repr(text)
        return json.dumps(text, ensure_ascii=False)
    if isinstance(value, float):
        return repr(value)
    if value is None or isinstance(value, int):
        return json.dumps(value)
    raise ConfigError(
        f"{name} is a {type(value).__name__}, but a config holds only numbers, strings, flags, "
        "lists and dicts; let a function of yours pass it on"
    )


def as_override(name: str, value: Any) -> str:
    """A value as the command line would have it."""
    text = _as_yaml(value, name)
    return str(json.loads(text)) if text.startswith('"') else text


def overrides(keys: Mapping[str, Any], section: str = "") -> list[str]:
    """Each as KEY=VALUE."""
    found = []
    for key, value in keys.items():
        name = f"{section}{key}"
        is_section = isinstance(value, Mapping) and value and not name.startswith("env.args.")
        found += (
            overrides(value, f"{name}.") if is_section else [f"{name}={as_override(name, value)}"]
        )
    return found


def apply(config: _core.Config, keys: Mapping[str, Any], source: str) -> None:
    if keys:
        config.apply(_as_yaml(keys, ""), source)


def read(given: ConfigLike, keys: Mapping[str, Any], has_python_env: bool) -> _core.Config:
    """Without new defaults."""
    # The keys of maps under env.args keep their types only for an environment in Python.
    first = {"env.id": "gym:"} if has_python_env else {}
    if isinstance(given, Mapping):
        config = _core.Config()
        apply(config, first, "env")
        apply(config, given, "the config")
    else:
        path = shipped(os.fspath(given))
        config = _core.Config.load(path, [f"{key}={value}" for key, value in first.items()])
    apply(config, first, "env")
    apply(config, keys, "the arguments")
    return config


def is_stored(given: ConfigLike) -> bool:
    """Whether it is a run's own config.yaml, which gets no new defaults."""
    return not isinstance(given, Mapping) and _core.Config.is_stored(os.fspath(given))


def to_text(config: _core.Config) -> str:
    """For `from_text` in another process. A new default would count as the user's choice there."""
    values = {
        entry["name"]: entry["items"] if entry["is_list"] else next(iter(entry["items"]), None)
        for entry in config.entries()
    }
    return json.dumps(values, ensure_ascii=False)


def from_text(text: str) -> _core.Config:
    config = _core.Config()
    config.apply(text, "the config")
    return config


def keywords(
    section: _core.Config, python: _core.Config | None = None, without: Collection[str] = ()
) -> dict[str, Any]:
    """A section's options as keyword arguments. `python` is the section env.python."""
    entries = [
        {**entry, "items": entry["items"] or ([] if entry["is_list"] else ["null"])}
        for entry in section.entries()
        if entry["name"] not in without
    ]
    notes = {entry["name"]: entry["items"] for entry in python.entries()} if python else {}
    job = {"args": entries, **{name: notes.get(name, []) for name in ("dicts", "typed_keys")}}
    return dict(Options(job).keywords())
