"""Training in this process."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from . import _core
from ._config import ConfigLike
from ._engine_call import Update, Watcher, carry_out
from ._job_config import Choice, config_for
from ._run import Run


def train(
    config: ConfigLike,
    out: str | os.PathLike[str] | None = None,
    *,
    env: Choice = None,
    model: Choice = None,
    callback: Callable[[Update], object] | None = None,
    progress: bool = True,
    **keys: Any,
) -> Run:
    """Trains in this thread, as `tandem train` does, and returns the finished run.

    Args:
        config: A YAML file, the name of a shipped config such as "cartpole_ppo", or a dict.
        out: The run folder. By default the config's, or a new one under runs/.
        env: A class or function that makes the environment, in place of the config's `env.id`. Or
            an environment id, or a dict of keys for the section `env`.
        model: A function from `Specs` to modules. Or a model id, or a dict of keys for the section
            `model`.
        callback: Called with an `Update` after each update, on rank 0.
        progress: Whether to report progress to `sys.stderr`.
        **keys: Config overrides, as in `seed=1, actors={"count": 3}, resume=True`.

    Raises:
        ConfigError: The config is invalid.
        KeyboardInterrupt: After Ctrl-C, once a checkpoint has been saved.
        SystemExit: After SIGTERM, once a checkpoint has been saved, with the status 143.
        RuntimeError: The run failed. An exception from your code in this process is re-raised
            instead. One from another process has its traceback in the message.
    """
    if out is not None:
        keys["out"] = out
    watcher = Watcher(callback, progress)

    def call(in_main_thread: bool) -> tuple[int, str]:
        settings = config_for(config, env, model, keys)
        # The user's code may change the working folder.
        if folder := settings.path("out"):
            settings.set("out", str(Path(folder).absolute()))
        return _core.train(settings, watcher, in_main_thread)

    carry_out(watcher, call)
    return Run(watcher.folder)
