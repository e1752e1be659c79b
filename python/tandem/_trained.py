"""Evaluating and exporting a run."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from . import _code, _config, _core, _models
from ._host import announce
from ._train import Watcher, carry_out

Factory = Callable[..., Any] | None
PathLike = str | os.PathLike[str]


@contextlib.contextmanager
def standing_in(identifier: str, factory: Factory) -> Iterator[None]:
    if factory is not None:
        if not identifier.startswith("python:"):
            raise ValueError(f"the run's model is {identifier}, so it takes none of yours")
        _models.stand_ins[identifier] = factory
    try:
        yield
    finally:
        _models.stand_ins.pop(identifier, None)


@contextlib.contextmanager
def _opened(
    run: PathLike,
    best: bool,
    env: Factory | Mapping[str, Any],
    model: Factory,
    keys: Mapping[str, Any],
) -> Iterator[tuple[Path, list[str]]]:
    """Gives the folder with the weights, and the overrides."""
    announce()
    folder = _core.best_of(Path(run)) if best else Path(run)
    if not (folder / "config.yaml").is_file():
        raise FileNotFoundError(f"{folder} is not the folder of a run: it has no config.yaml")
    config = _core.Config.load(str(folder / "config.yaml"), [])
    overrides = _config.overrides({**keys, "env": env} if isinstance(env, Mapping) else keys)
    if callable(env):
        with _code.keeping_originals():
            name, code = _code.reference(env)
        prefix = config.peek("env.id", "").partition(":")[0]
        overrides += [f"env.id={prefix}:{name}", f"env.python.code={code}"]
    with standing_in(config.peek("model.id", ""), model):
        yield folder, overrides


def evaluate(
    run: PathLike,
    episodes: int | None = None,
    *,
    best: bool = False,
    sample: bool | None = None,
    seed: int | None = None,
    against: PathLike | None = None,
    video: PathLike | None = None,
    env: Factory | Mapping[str, Any] = None,
    model: Factory = None,
    progress: bool = True,
    **keys: Any,
) -> dict[str, Any]:
    """Scores a policy as `tandem eval` does, and gives what that prints.

    Args:
        run: A run, or one of its checkpoints.
        episodes: By default the run's `eval.episodes`.
        best: Whether to take the policy with the best evaluation, and not the last.
        sample: Whether to draw actions as in training. By default the run's `eval.sample`.
        seed: By default the run's.
        against: With several agents, who takes the other sides: "self", "random" or a run.
        video: A .mp4, .webm or .gif file for one episode.
        env: Keys for that section, as in `{"args": {"g": 5}}`. Or the run's own factory, if it can
            no longer be found where the run had it.
        model: Such a factory.
        progress: Whether to report to `sys.stderr`.
        **keys: Replace the run's, as in `eval={"max_steps": 500}`.
    """
    given = {"eval.episodes": episodes, "eval.sample": sample}
    keys |= {name: value for name, value in given.items() if value is not None}
    watcher = Watcher(None, progress)
    texts = os.fspath(against or ""), os.fspath(video or "")
    with _opened(run, best, env, model, keys) as (folder, overrides):
        carry_out(
            watcher, lambda main: _core.evaluate(folder, overrides, seed, *texts, watcher, main)
        )
    return dict(json.loads(watcher.result))


def export(
    run: PathLike,
    out: PathLike,
    *,
    best: bool = False,
    onnx: bool = False,
    env: Factory | Mapping[str, Any] = None,
    model: Factory = None,
) -> Path:
    """Writes a policy for deployment as `tandem export` does, and gives the folder `out`.

    Args:
        run: A run, or one of its checkpoints.
        out: An older export there is replaced.
        best: Whether to take the policy with the best evaluation, and not the last.
        onnx: Whether to write `policy.onnx` there too. A Python model then needs the packages
            `onnx` and `onnxscript`.
        env: As for `evaluate`.
        model: Likewise.
    """
    with _opened(run, best, env, model, {}) as (folder, overrides):
        _core.export(folder, overrides, Path(out), onnx)
    return Path(out)
