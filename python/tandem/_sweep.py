"""Sweeps, and comparing runs."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from . import _config, _core
from ._config import ConfigLike
from ._engine_call import Watcher, carry_out
from ._errors import ConfigError
from ._job_config import Choice, config_for


def _as_typed(key: str, values: Iterable[Any] | str) -> str:
    if isinstance(values, str):
        return f"{key}={values}"
    if not isinstance(values, Iterable):
        raise ConfigError(f"vary needs a list of values for {key}, not {values!r}")
    texts = [_config.as_override(key, value) for value in values]
    if any("," in text and text[0] not in "[{" for text in texts):
        raise ConfigError(f"a value of {key} has a comma, which a sweep cannot vary")
    return f"{key}={','.join(texts)}"


def sweep(
    config: ConfigLike,
    vary: Mapping[str, Iterable[Any] | str],
    out: str | os.PathLike[str],
    *,
    samples: int | None = None,
    jobs: int | None = None,
    env: Choice = None,
    model: Choice = None,
    progress: bool = True,
    **keys: Any,
) -> list[dict[str, Any]]:
    """Runs a hyperparameter sweep, as `tandem sweep` does, with a process for each run.

    Args:
        config: As for `train`.
        vary: The values of each key, as in `{"optimizer.lr": [3e-4, 1e-3], "seed": range(5)}`. A
            string is read as `--vary` reads it, such as `"log(1e-4,1e-2)"`.
        out: The sweep's folder. A sweep that is already there is resumed.
        samples: For a random search, the number of settings to draw. Each runs with every seed.
        jobs: The number of concurrent runs. By default as many as the cores and memory allow.
        env: As for `train`.
        model: As for `train`.
        progress: As for `train`.
        **keys: As for `train`.

    Returns:
        The entries of `sweep.json`, with `path`, `values` and `eval_return_mean`. A failed run
            raises nothing, and has an `error`.
    """
    if any(number is not None and number < 1 for number in (samples, jobs)):
        raise ConfigError("samples and jobs must be at least 1")
    varied = [_as_typed(key, values) for key, values in vary.items()]
    watcher, folder = Watcher(None, progress), Path(out).absolute()

    def config_with(overrides: list[str]) -> _core.Config:
        return config_for(config, env, model, keys, overrides=overrides)

    carry_out(
        watcher,
        lambda main: _core.sweep(
            config_with, varied, samples or 0, jobs or 0, folder, watcher, main
        ),
    )
    return list(json.loads((folder / "sweep.json").read_bytes())["runs"])


def compare(runs: Iterable[str | os.PathLike[str]], out: str | os.PathLike[str]) -> Path:
    """Writes the HTML page `out`, which ranks runs or sweeps and overlays their curves."""
    folders = [runs] if isinstance(runs, (str, os.PathLike)) else runs
    _core.compare([Path(run) for run in folders], Path(out))
    return Path(out)
