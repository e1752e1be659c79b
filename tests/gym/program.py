"""Runs the tandem program on Python environments."""

import json
import subprocess
import sys
import time

import numpy as np

PROGRAM = "cli/tandem"
PYTHON = f"python={sys.executable}"
SMALL = """
total_frames: 256
decay_frames: 1e6
unroll_length: 16
env: {shards: 2, envs_per_shard: 2}
actors: {count: 0}
eval: {episodes: 1, max_steps: 3}
"""
QUICK_PPO = ["ppo.epochs=1", "ppo.minibatches=1"]
FRAMES_PER_ROUND = 64


def tandem(*words, status=0):
    done = subprocess.run([PROGRAM, *words], capture_output=True, text=True, check=False)
    assert done.returncode == status, done.stderr
    return done


def check_env(env_id, *words, status=0):
    return tandem("check-env", env_id, PYTHON, *words, status=status)


def rollout(folder, env_id, *words, python=(PYTHON,)):
    """Returns a function that reads an entry of the saved steps by its path."""
    tandem("rollout", env_id, *python, *words, "--out", folder)

    def read(path):
        file = folder / f"{path}.memmap"
        entry = json.loads((file.parent / "meta.json").read_text())[file.stem]
        return np.fromfile(file, entry["dtype"].removeprefix("torch.")).reshape(entry["shape"])

    return read


def wait_until(condition):
    deadline = time.monotonic() + 200
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class Run:
    def __init__(self, folder, env_id, overrides):
        self.folder, self.process = folder, None
        config = folder.with_suffix(".yaml")
        config.write_text(SMALL)
        env = [f"env.id={env_id}", f"env.args.{PYTHON}"]
        self.words = ["train", config, f"out={folder}", *env]
        if not any(word.startswith("algorithm=") for word in overrides):
            self.words += QUICK_PPO
        self.words += overrides

    def finish(self, *overrides, status=0):
        return tandem(*self.words, *overrides, status=status)

    def start(self, *overrides, **options):
        self.process = subprocess.Popen([PROGRAM, *self.words, *overrides], **options)
        return self.process

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def summary(self):
        return json.loads((self.folder / "summary.json").read_text())

    def weights(self):
        return self.summary()["weights_sha256"]

    def lines(self, name):
        file = self.folder / name
        whole = file.read_text().split("\n")[:-1] if file.exists() else []
        return [json.loads(line) for line in whole]

    def events(self, name):
        return [event for event in self.lines("events.jsonl") if event["event"] == name]

    def updates(self):
        return len(self.lines("metrics.jsonl"))

    def await_updates(self, count):
        wanted = self.updates() + count
        wait_until(lambda: self.updates() >= wanted or self.process.poll() is not None)
        assert self.process.poll() is None
