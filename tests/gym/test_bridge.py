"""`gym:ID` runs any Gymnasium environment: its spaces, options and errors."""

import sys

import numpy as np
import pytest
from program import check_env, rollout, tandem

ECHO = "gym:sample_envs:Echo-v0"


def test_every_kind_of_space_and_option_goes_both_ways(tmp_path):
    flags = """flags={fast: true, names: [a b, 2.5], map: null, walls: [{x: "'1.10'"}]}"""
    options = ["gain=2.5", flags, f"closed={tmp_path}/closed"]
    read = rollout(tmp_path / "out", ECHO, *options, "--steps", "7", "--envs", "1")
    for part in ("push", "parts/0", "parts/1", "parts/2"):
        assert np.array_equal(read(f"next/last/{part}"), read(f"action/{part}"))
    assert read("action/push").dtype == np.float32
    assert read("action/parts/1").shape == (1, 7, 1, 2)
    assert read("pixels").shape == (1, 7, 200, 300, 3)
    assert read("next/reward").flatten().tolist() == [2.5, 5, 7.5] * 2 + [2.5]
    assert (tmp_path / "closed").exists()


def test_what_an_environment_prints_is_no_result_of_the_command(tmp_path):
    words = [ECHO, f"python={sys.executable}", "--steps", "1", "--out", tmp_path / "out"]
    done = tandem("rollout", *words)
    assert not done.stdout
    assert "a line on stdout" in done.stderr


@pytest.mark.parametrize("name", [ECHO, "gym:CartPole-v1", "gym:Blackjack-v1", "gym:Hopper-v5"])
def test_it_passes_the_check(name):
    assert "It has snapshots" in check_env(name, "--steps", "30").stdout


def test_wrappers_apply_in_order(tmp_path):
    stack = "{id: 'gymnasium.wrappers:FrameStackObservation', stack_size: 3}"
    wrappers = f"wrappers=[TimeAwareObservation, {stack}]"
    read = rollout(tmp_path / "out", "gym:CartPole-v1", wrappers, "--steps", "2")
    assert read("next/observation")[0, 1, :, 4].tolist() == [0, 1, 2]


def test_training_gives_the_same_weights_for_any_workers(new_run):
    digests = set()
    for words in (["actors.count=0"], ["actors.count=2", "env.workers=2"]):
        sizes = ["total_frames=1024", "unroll_length=32", "env.envs_per_shard=4"]
        run = new_run("gym:Pendulum-v1", "env.transforms=FrameSkip", *sizes, *words)
        run.finish()
        digests.add(run.weights())
    assert len(digests) == 1


def test_an_unusable_entry_is_left_out_and_named_once(new_run):
    run = new_run("gym:minigrid:MiniGrid-Empty-5x5-v0", "actors.count=1")
    assert run.finish().stderr.count("the observation mission is left out") == 1
    assert "inputs: [direction, image]" in (run.folder / "config.yaml").read_text()


@pytest.mark.parametrize(
    ("wrapper", "transform"),
    [("NormalizeObservation", "RunningObservationNorm"), ("NormalizeReward", "RunningReturnNorm")],
)
def test_a_wrapper_with_running_statistics_is_warned_of(new_run, wrapper, transform):
    said = new_run("gym:CartPole-v1", f"env.args.wrappers={wrapper}").finish().stderr
    assert said.count(f"put {transform} in env.transforms") == 1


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
        (["gym:phys2d/CartPole-v1"], 2, ["jax", sys.executable]),
        (["gym:absent:Echo-v0"], 2, ["No module named 'absent'"]),
        ([ECHO, "python=no-such-python"], 2, ["name a Python that has gymnasium"]),
    ],
)
def test_a_failure_names_its_cause(words, status, complaints):
    error = check_env(*words, status=status).stderr
    assert all(complaint in error for complaint in complaints), error


def test_a_python_without_gymnasium_says_what_to_install(tmp_path):
    bare = tmp_path / "python"
    bare.write_text(f'#!/bin/sh\nexec "{sys.executable}" -S "$@"\n')
    bare.chmod(0o755)
    assert "-m pip install gymnasium" in check_env(ECHO, f"python={bare}", status=2).stderr
