"""Runs each script of examples/python."""

import os
import subprocess
import sys

import pytest

import tandem
from runs import ROOT, isolated, python

# The least that each must score.
MARKS = {
    "first_run": 475,
    "own_env": -8,
    "own_model": 200,
    "recurrent_model": 0.95,
    "simulator": -3,
    "torchrl_env": -300,
    "torchrl_loop": 200,
    "vector_env": 400,
}
# ray_cases.py runs on_ray.py, which needs a cluster. The other two have tests of their own.
APART = ["on_ray", "optuna_search", "wandb_log"]
SCRIPTS = [file for file in sorted(ROOT.glob("examples/python/*.py")) if file.stem not in APART]


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda file: file.stem)
def test_an_example_learns(script):
    assert float(python(script).stdout.rpartition("score ")[2]) >= MARKS[script.stem]


def test_optuna_prunes_some_trials_and_finds_good_settings():
    lines = python(ROOT / "examples/python/optuna_search.py").stdout.splitlines()
    printed = dict(line.split(" ", 1) for line in lines)
    assert 0 < int(printed["pruned"]) < 10
    assert float(printed["score"]) >= 300


def test_weights_and_biases_gets_the_config_the_metrics_and_the_summary(tmp_path):
    """It looks for outside addresses even offline, so it gets a network without any."""
    variables = {"HOME": str(tmp_path), "WANDB_MODE": "offline", "WANDB_ERROR_REPORTING": "false"}
    inside = [*isolated(), sys.executable, ROOT / "tests/python/loopback.py"]
    words = [*inside, sys.executable, ROOT / "examples/python/wandb_log.py"]
    subprocess.run(words, env=os.environ | variables, timeout=630, check=True)
    (log,) = tmp_path.glob("wandb/offline-run-*/*.wandb")
    (run,) = tmp_path.glob("runs/*")
    records = log.read_bytes()
    assert records.count(b"kl_approx") >= 100
    assert b"total_frames" in records
    assert tandem.Run(run).summary["weights_sha256"].encode() in records
