"""Long calls of the engine: their progress, callback and signals."""

from __future__ import annotations

import atexit
import contextlib
import os
import shutil
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import torch

from . import _core
from ._code import keeping_originals
from ._host import announce

# The threads, the precision and the signals of a run are those of the whole process.
_running = threading.Lock()


class Update:
    """The argument of a training callback, after each update."""

    def __init__(self, metrics: dict[str, Any]) -> None:
        self.metrics = metrics
        """This update's metrics. `episode_return_mean` is NaN if no episode ended."""
        self.frames: int = metrics["frames"]
        """The number of frames so far."""
        self._logged: dict[str, float] = {}
        self._stopped = False

    def log(self, name: str, value: float | torch.Tensor) -> None:
        """Adds a value to this update's metrics, and so to TensorBoard."""
        if name in self.metrics:
            raise ValueError(f"the run has a metric {name} of its own")
        self._logged[name] = float(value)

    def stop(self) -> None:
        """Stops training after this update. The run then saves and evaluates as usual."""
        self._stopped = True


class Watcher:
    """What python/extension/training.cc calls."""

    def __init__(self, callback: Callable[[Update], object] | None, progress: bool) -> None:
        self.callback, self.out = callback, sys.stderr if progress else None
        self.folder, self.result = Path(), ""
        self.in_notebook = type(self.out).__module__.startswith("ipykernel")
        on_terminal = self.out is not None and self.out.isatty() and os.getenv("TERM") != "dumb"
        # 0 gives plain lines in place of a bar.
        self.columns = shutil.get_terminal_size().columns if on_terminal else 0
        if self.in_notebook:
            self.columns = 100

    def write(self, text: str) -> None:
        if self.out is None:
            return
        if self.in_notebook:
            text = text.replace("\x1b[K", " " * (self.columns - 1) + "\r")
        # A run is worth more than its progress.
        with contextlib.suppress(OSError, ValueError):
            self.out.write(text)
            self.out.flush()

    def on_update(self, record: list[tuple[str, Any]]) -> tuple[dict[str, float], bool]:
        update = Update(dict(record))
        if self.callback is not None:
            self.callback(update)
        return update._logged, update._stopped


@contextlib.contextmanager
def _only_run() -> Iterator[None]:
    if not _running.acquire(blocking=False):
        raise RuntimeError("this process is training already; start another for a second run")
    try:
        yield
    finally:
        _running.release()


@atexit.register
def _stop_any_run() -> None:
    """That of a daemon thread, which could not take the interpreter's lock once that has ended."""
    if _running.locked():
        _core.request_stop()
        _running.acquire(timeout=30)


def carry_out(watcher: Watcher, call: Callable[[bool], tuple[int, str]]) -> None:
    """Makes a call of the engine's that signals can stop. It gets whether it may catch them."""
    gpus = range(torch.cuda.device_count() if torch.cuda.is_initialized() else 0)
    with _only_run(), keeping_originals(), torch.random.fork_rng(devices=gpus):
        announce()
        number, message = call(threading.current_thread() is threading.main_thread())
    if number == signal.SIGINT:
        raise KeyboardInterrupt(message)
    if number:
        watcher.write(f"tandem: {message}\n")
        raise SystemExit(128 + number)
