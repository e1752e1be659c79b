"""A training run whose actors and learner are killed on the way, for scores.py."""

import json
import os
import shutil
import signal
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any


def _lines(path: Path) -> list[dict[str, Any]]:
    """Those that are complete."""
    text = path.read_text() if path.exists() else ""
    return [json.loads(line) for line in text.split("\n")[:-1]]


def _await_frames(run: subprocess.Popen[bytes], out: Path, frames: float) -> None:
    while not any(line["frames"] >= frames for line in _lines(out / "metrics.jsonl")):
        if run.poll() is not None:
            raise subprocess.CalledProcessError(run.returncode, run.args)
        time.sleep(1)


def _kill_actors(out: Path, count: int) -> None:
    """Of those that joined last, and so are the running learner's own."""
    events = _lines(out / "events.jsonl")
    for pid in [event["pid"] for event in events if event["event"] == "actor_joined"][-count:]:
        os.kill(pid, signal.SIGKILL)


def _resume_and_kill_both(command: Sequence[str | Path], out: Path, frames: int) -> None:
    with subprocess.Popen(command) as run:
        _await_frames(run, out, 0.6 * frames)
        _kill_actors(out, 2)
    if run.returncode != 0:
        raise subprocess.CalledProcessError(run.returncode, command)


def train_disturbed(command: Sequence[str | Path], out: Path, frames: int) -> None:
    """Kills an actor at 20% of `frames` and the learner at 40%, resumes, and kills both at 60%.

    The command must train with two actors into `out`, with resume=true. It starts afresh.
    """
    shutil.rmtree(out, ignore_errors=True)
    command = [*command, f"checkpoint.every_frames={frames // 7}"]
    with subprocess.Popen(command) as run:
        try:
            _await_frames(run, out, 0.2 * frames)
            _kill_actors(out, 1)
            _await_frames(run, out, 0.4 * frames)
        finally:
            run.kill()
    _resume_and_kill_both(command, out, frames)
