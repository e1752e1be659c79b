"""Ties this process to Tandem's: its end, its signals and its output."""

from __future__ import annotations

import atexit
import io
import os
import signal
import sys
import time
from typing import Any

# For the environments' close(), once Tandem is gone. ChildLink waits as long.
GRACE_S = 5


class Droppable(io.FileIO):
    """Output that nobody reads any more is dropped, so that printing cannot fail a step."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data) or len(data)
        except OSError:
            return len(data)


def guard(lifeline: int, worker: int) -> None:
    """Kills the worker if it outlives Tandem by GRACE_S.

    A thread could not, since a simulator that hangs may hold the interpreter's lock.
    """
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    os.read(lifeline, 1)
    deadline = time.monotonic() + GRACE_S
    while os.getppid() == worker:
        if time.monotonic() > deadline:
            os.kill(worker, signal.SIGKILL)
        time.sleep(0.05)


def start_guard(lifeline: int, channel: int) -> None:
    worker = os.getpid()
    child = os.fork()
    if child == 0:
        try:
            os.closerange(0, 3)
            os.close(channel)
            guard(lifeline, worker)
        finally:
            os._exit(0)
    os.close(lifeline)

    # As the first to be registered, it is the last to run.
    @atexit.register
    def dismiss() -> None:
        if os.getpid() == worker:
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)


def prepare(lifeline: int, channel: int) -> None:
    """`lifeline` is a pipe that closes when Tandem's process ends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is Tandem's to handle.
    start_guard(lifeline, channel)
    os.set_inheritable(channel, False)
    # An exception, so that the environments are closed.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    for name, descriptor in (("stdout", 1), ("stderr", 2)):
        raw = Droppable(descriptor, "w", closefd=False)
        # Unbuffered, so that nothing is lost if this process is killed.
        setattr(sys, name, io.TextIOWrapper(raw, errors="backslashreplace", write_through=True))
