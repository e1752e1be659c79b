"""Runs a program for a limited time, and leaves none of its processes behind."""

import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_ERROR_LINE = re.compile(r"\w(Error|Exception): |^ERROR: ")


class RunError(Exception):
    """Why there is no figure, in one line."""

    def __init__(self, reason: str, log: str = "") -> None:
        super().__init__(reason)
        self.log = log


class Finished(NamedTuple):
    output: str
    peak_mb: float  # The resident memory of the largest process.
    ready_s: float | None  # When `ready` first held.


def exit_on_sigterm() -> None:
    """Children have process groups of their own, so only our cleanups can end them."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))


def _cause(log: str) -> str:
    lines = [line.strip() for line in log.splitlines() if line.strip()]
    errors = [line for line in lines if _ERROR_LINE.search(line)]
    return (errors or lines or ["it printed nothing"])[-1]


def _end_group(pid: int) -> None:
    with suppress(ProcessLookupError):
        os.killpg(pid, signal.SIGKILL)


def _wait(pid: int, ready: Callable[[], bool] | None) -> float | None:
    """Returns when `ready` first held. The process stays unreaped, so that its id stays ours."""
    flags = os.WEXITED | os.WNOWAIT
    while ready and not ready() and not os.waitid(os.P_PID, pid, flags | os.WNOHANG):
        time.sleep(0.001)
    moment = time.perf_counter() if ready and ready() else None
    os.waitid(os.P_PID, pid, flags)
    return moment


def run(
    command: Sequence[str | Path],
    *,
    timeout_s: float = 600,
    variables: Mapping[str, str] | None = None,
    ready: Callable[[], bool] | None = None,
) -> Finished:
    """Runs it in a scratch folder, since some peers write to the working one."""
    name = Path(command[0]).name
    with (
        tempfile.TemporaryDirectory() as folder,
        tempfile.TemporaryFile("w+", errors="replace") as out,
        tempfile.TemporaryFile("w+", errors="replace") as errors,
    ):
        start = time.perf_counter()
        try:
            process = subprocess.Popen(
                command,
                cwd=folder,
                env={**os.environ, **(variables or {})},
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=errors,
                start_new_session=True,
            )
        except OSError as error:
            raise RunError(f"cannot start {command[0]}: {error.strerror}") from error
        alarm = threading.Timer(timeout_s, _end_group, [process.pid])
        try:
            alarm.start()
            moment = _wait(process.pid, ready)
        finally:
            alarm.cancel()
            _end_group(process.pid)
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        errors.seek(0)
        output, complaints = out.read(), errors.read()

    if process.returncode == 0:
        ready_s = None if moment is None else moment - start
        return Finished(output, usage.ru_maxrss * 1024 / 1e6, ready_s)
    if time.perf_counter() - start >= timeout_s:
        raise RunError(f"{name} did not end within {timeout_s:g} s", output + complaints)
    reason = f"{name} ended with status {process.returncode}: {_cause(complaints or output)}"
    raise RunError(reason, output + complaints)
