"""Short runs, in this process and in others."""

import contextlib
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

import tandem

ROOT = Path(__file__).absolute().parents[2]
COMMAND = [sys.executable, "-m", "tandem"]
ROUND = 64
SMALL = {
    "total_frames": 4 * ROUND,
    "decay_frames": 1_000_000,
    "unroll_length": 8,
    "env": {"id": "CartPole-v1", "shards": 4, "envs_per_shard": 2},
    "actors": {"count": 0},
    "eval": {"episodes": 2, "max_steps": 20},
}
REPLAY = {"warmup_frames": ROUND, "batch_size": 16, "steps_per_frame": 0.125, "capacity": 1000}
# For environments that run in a process of their own.
ONE_SHARD = {"env.shards": 1, "env.envs_per_shard": 8}


def train(out=None, **keys):
    return tandem.train(SMALL, out, progress=False, **keys)


def digest(run):
    return run.summary["weights_sha256"]


def events(run, name):
    return [event for event in run.events if event["event"] == name]


def general(run):
    """What was not on a fast path."""
    return {each["what"] for event in events(run, "execution") for each in event["general"]}


def python(*words, status=0, **options):
    done = subprocess.run(
        [sys.executable, *words],
        capture_output=True,
        text=True,
        timeout=400,
        check=False,
        **options,
    )
    assert done.returncode == status, done.stderr
    return done


@contextlib.contextmanager
def running(words, **options):
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def isolated():
    """The words that run a command with only loopback, and end all that it starts. It may skip."""
    words = ["unshare", "--map-root-user", "--net", "--pid", "--mount-proc", "--kill-child"]
    if shutil.which("unshare") is None:
        pytest.skip("cannot make a network namespace: there is no unshare")
    tried = subprocess.run([*words, "true"], capture_output=True, text=True, check=False)
    if tried.returncode != 0:
        pytest.skip(f"cannot make a network namespace: {tried.stderr}")
    # As the first process, timeout also reaps those that lose their parent.
    return [*words, "timeout", "--signal=KILL", "600"]


def wait_until(condition):
    deadline = time.monotonic() + 200
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result
