"""Masks of legal actions are found and kept to, with no transform listed."""

import json

import numpy as np
import pytest
from program import check_env, rollout, tandem

BOARD = "gym:task_envs:Board-v0"
LEARNS = ["total_frames=1536", "optimizer.lr=0.01", "eval.max_steps=9", "ppo.epochs=4"]


@pytest.mark.parametrize(
    ("options", "name"),
    [
        (["dtype=float64"], "action_mask"),
        (["via=info", "dtype=bool"], "action_mask"),
        (["via=method", "cut=true"], "action_masks"),
        (["via=info", "name=legal", "env.python.action_mask=legal"], "legal"),
    ],
)
def test_random_actions_keep_to_a_mask_from_any_source(tmp_path, options, name):
    read = rollout(tmp_path / "out", BOARD, *options, "--steps", "8", "--envs", "3")
    assert (np.sort(read("action").reshape(-1, 4)) == np.arange(4)).all()
    assert read(name).dtype == bool
    assert np.array_equal(read(name), read("free"))


def test_the_check_keeps_to_taxis_mask():
    assert "It masks action with action_mask" in check_env("gym:Taxi-v3", "--steps", "9").stdout


def test_each_part_of_a_nested_action_has_its_own(tmp_path):
    read = rollout(tmp_path / "out", "gym:task_envs:Choices-v0", "--steps", "9")
    assert (read("action/pair") == [1, 2]).all()
    assert (read("action/one") == 1).all()


@pytest.mark.parametrize(
    "words",
    [
        LEARNS,
        [*LEARNS, "env.args.via=info", "env.transforms=ActionMask", "env.workers=2"],
        [*LEARNS[:3], "algorithm=dqn", "env.args.cut=true", "replay={warmup_frames: 1200}"],
    ],
    ids=["ppo", "with the transform too", "dqn"],
)
def test_a_policy_learns_with_it(new_run, words):
    run = new_run(BOARD, *words)
    run.finish()
    assert run.summary()["eval_return_mean"] == 4
    assert "inputs: [free]" in (run.folder / "config.yaml").read_text()


def test_a_trained_policy_keeps_to_it(new_run, tmp_path):
    run = new_run(BOARD, "env.args.via=method", "actors.count=1")
    run.finish()
    played = json.loads(tandem("eval", run.folder, "eval.max_steps=9").stdout)
    assert played["episodes_cut"] == 0
    read = rollout(tmp_path / "out", BOARD, "--policy", run.folder, "--steps", "20")
    assert read("next/done").sum() == 5
    tandem("export", run.folder, "--out", tmp_path / "policy")
    policy = json.loads((tmp_path / "policy/policy.json").read_text())
    assert policy["specs"]["action_masks"] == [{"action": ["action"], "mask": ["action_masks"]}]
    assert policy["env"]["python"] == {"action_mask": "auto"}


@pytest.mark.parametrize(
    ("options", "status", "complaint"),
    [
        (["via=info", "spoil=np.zeros(4)"], 1, "allows no action, but the episode goes on"),
        (["via=info", "spoil=np.log(np.eye(2))"], 1, "has the value -inf"),
        (["via=info", "spoil=np.ones(3)"], 1, "has 3 elements"),
        (["via=info", "spoil=print()"], 1, "is missing from a step"),
        (["env.python.action_mask=legal"], 2, "neither the observation nor the info"),
        (["env.python.action_mask=none"], 1, "the cell is taken"),
        (["env.python.action_masc=none"], 2, 'did you mean "action_mask"'),
        (["via=late"], 1, "actions are not masked by action_mask"),
        (["wrappers=FlattenObservation"], 1, "a wrapper hides the observation action_mask"),
        (["via=method", "wrappers=task_envs:Mirrored"], 1, "an ActionWrapper changes the actions"),
        (["via=method", "spoil=1 / 0"], 1, "action_masks() failed; to go without a mask"),
    ],
)
def test_a_mask_that_cannot_serve_is_named(options, status, complaint):
    assert complaint in check_env(BOARD, *options, status=status).stderr
