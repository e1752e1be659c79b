"""Evaluating and exporting a run."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from . import _assembly, _code, _config, _core
from ._engine_call import Watcher, carry_out
from ._host import announce
from ._job_config import Choice

Factory = Callable[..., Any] | None
PathLike = str | os.PathLike[str]


@contextlib.contextmanager
def standing_in(identifier: str, factory: Factory) -> Iterator[None]:
    if factory is not None:
        if not identifier.startswith("python:"):
            raise ValueError(f"the run's model is {identifier}, so it takes none of yours")
        _assembly.stand_ins[identifier] = factory
    try:
        yield
    finally:
        _assembly.stand_ins.pop(identifier, None)


@contextlib.contextmanager
def _opened(
    run: PathLike,
    best: bool,
    env: Choice,
    model: Factory,
    keys: Mapping[str, Any],
) -> Iterator[tuple[Path, list[str]]]:
    """Gives the folder with the weights, and the overrides."""
    announce()
    folder = _core.best_of(Path(run)) if best else Path(run)
    if not (folder / "config.yaml").is_file():
        raise FileNotFoundError(f"{folder} is not the folder of a run: it has no config.yaml")
    config = _core.Config.load(str(folder / "config.yaml"), [])
    env = {"id": env} if isinstance(env, str) else env
    overrides = _config.overrides({**keys, "env": env} if isinstance(env, Mapping) else keys)
    if callable(env):
        with _code.keeping_originals():
            name, code = _code.reference(env)
        prefix, colon, _ = config.peek("env.id", "").partition(":")
        if not colon:
            raise ValueError(f"the run's environment is {prefix}, so it takes no factory of yours")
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
    env: Choice = None,
    model: Factory = None,
    progress: bool = True,
    **keys: Any,
) -> dict[str, Any]:
    """Evaluates a trained policy, and returns the fields that `tandem eval` prints.

    Args:
        run: A run folder, or one of its checkpoints.
        episodes: The number of episodes. By default the run's `eval.episodes`.
        best: Whether to use the best policy instead of the final one.
        sample: Whether to sample actions, as in training. By default the run's `eval.sample`.
        seed: The seed of the episodes. By default the run's.
        against: In a multi-agent game, the opponent: "self", "random" or a run.
        video: A .mp4, .webm or .gif file in which to record one episode.
        env: Another environment id, or keys for the section `env`, as in `{"args": {"g": 5}}`. Or
            the run's factory, if that can no longer be imported under its old name.
        model: The run's model factory, if that can no longer be imported under its old name.
        progress: Whether to report progress to `sys.stderr`.
        **keys: Overrides under `env` or `eval`, as in `eval={"max_steps": 500}`.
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
    env: Choice = None,
    model: Factory = None,
) -> Path:
    """Exports a policy for deployment, as `tandem export` does, and returns the folder `out`.

    Args:
        run: A run folder, or one of its checkpoints.
        out: The folder to write. An older export there is replaced.
        best: Whether to use the best policy instead of the final one.
        onnx: Whether to write `policy.onnx` too. A Python model then needs the packages `onnx` and
            `onnxscript`.
        env: As for `evaluate`.
        model: As for `evaluate`.
    """
    with _opened(run, best, env, model, {}) as (folder, overrides):
        _core.export(folder, overrides, Path(out), onnx)
    return Path(out)
