"""`gym:ID` runs any Gymnasium environment, in Python processes that the program starts."""

import contextlib
import json
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch
from tensordict import TensorDict

PYTHON = f"python={sys.executable}"
ECHO = "gym:sample_envs:Echo-v0"


@pytest.fixture(autouse=True)
def _own_module(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")


def test_every_kind_of_space_and_option_goes_both_ways(tandem, tmp_path):
    flags = """flags={fast: true, names: [a b, 2.5], map: null, walls: [{x: "'1.10'"}]}"""
    options = ["gain=2.5", flags, f"closed={tmp_path}/closed"]
    assert not tandem("rollout", ECHO, PYTHON, *options, "--steps", "7", "--out", tmp_path / "out")
    data = TensorDict.load(tmp_path / "out")[0]
    assert (data["next", "last"] == data["action"]).all()
    assert data["action", "push"].dtype == torch.float32
    assert data["action", "parts", "1"].shape == (7, 1, 2)
    assert data["pixels"].shape == (7, 200, 300, 3)
    assert data["next", "reward"].flatten().tolist() == [2.5, 5, 7.5] * 2 + [2.5]
    assert (tmp_path / "closed").exists()


@pytest.mark.parametrize("name", [ECHO, "gym:CartPole-v1", "gym:Blackjack-v1", "gym:Hopper-v5"])
def test_it_passes_the_check(tandem, name):
    assert "no snapshots" in tandem("check-env", name, PYTHON, "--steps", "30")


def test_wrappers_apply_in_order(tandem, tmp_path):
    stack = "{id: 'gymnasium.wrappers:FrameStackObservation', stack_size: 3}"
    wrappers = f"wrappers=[TimeAwareObservation, {stack}]"
    tandem(
        "rollout", "gym:CartPole-v1", PYTHON, wrappers, "--steps", "2", "--out", tmp_path / "out"
    )
    assert TensorDict.load(tmp_path / "out")["next", "observation"][0, 1, :, 4].tolist() == [
        0,
        1,
        2,
    ]


def test_training_gives_the_same_weights_for_any_workers(tandem, tmp_path):
    config = tmp_path / "config.yaml"
    config.write_text(
        "total_frames: 1024\nunroll_length: 32\neval: {episodes: 4}\n"
        "env: {id: 'gym:Pendulum-v1', shards: 2, envs_per_shard: 4, transforms: FrameSkip}\n"
    )
    digests = set()
    for i, words in enumerate([["actors.count=0"], ["actors.count=2", "env.workers=2"]]):
        tandem("train", config, f"env.args.{PYTHON}", f"out={tmp_path}/{i}", *words)
        digests.add(json.loads((tmp_path / f"{i}/summary.json").read_text())["weights_sha256"])
    assert len(digests) == 1


@pytest.mark.parametrize(
    ("words", "status", "complaints"),
    [
        ([ECHO, "fault=raise"], 1, ["sample_envs.py", "ZeroDivisionError: the gears broke"]),
        ([ECHO, "fault=exit", "worker_timeout_s=60"], 1, ["exited with status 7"]),
        ([ECHO, "fault=hang", "worker_timeout_s=8"], 1, ["did not answer within 8 s"]),
        ([ECHO, "fault=space"], 2, ["Text(1, 5", "is not supported"]),
        ([ECHO, "wrappers=Absent"], 2, ["'Absent' needs the id of a Gymnasium wrapper"]),
        ([ECHO, "gian=2"], 2, ["unexpected keyword argument 'gian'"]),
        (["gym:CartPol-v1"], 2, ["Did you mean: `CartPole`"]),
        (["gym:LunarLander-v3"], 2, ["pip install", "box2d"]),
        (["gym:absent:Echo-v0"], 2, ["No module named 'absent'"]),
        ([ECHO, "python=no-such-python"], 2, ["name a Python that has gymnasium"]),
    ],
)
def test_a_failure_names_its_cause(tandem, words, status, complaints):
    error = tandem("check-env", words[0], PYTHON, *words[1:], status=status)
    assert all(complaint in error for complaint in complaints), error


def test_a_worker_that_hangs_ends_with_a_parent_that_is_killed():
    words = ["cli/tandem", "check-env", ECHO, PYTHON, "fault=hang"]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as parent:
        line = next(line for line in parent.stderr if line.startswith("hanging in"))
        memory_map = Path(f"/proc/{line.split()[-1]}/maps")
        parent.kill()
    deadline = time.monotonic() + 60
    # A process that has ended has none, also before it is reaped.
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        while memory_map.read_text():
            assert time.monotonic() < deadline
            time.sleep(0.05)


def test_a_python_without_gymnasium_says_what_to_install(tandem, tmp_path):
    bare = tmp_path / "python"
    bare.write_text(f'#!/bin/sh\nexec "{sys.executable}" -S "$@"\n')
    bare.chmod(0o755)
    assert "-m pip install gymnasium" in tandem("check-env", ECHO, f"python={bare}", status=2)
