"""A config reaches the environment as it was meant, and check-env sees what training does."""

import json
from pathlib import Path

import pytest
from program import PYTHON, check_env, rollout, tandem

OPTIONS = "gym:task_envs:Options-v0"
NAMED = "gym:task_envs:Named-v0"
TYPED = """{a: {1: 3}, b: {0: a, 1: b}, c: {}, d: [[1, 2], [3, 4]], e: {"0": x}, f: [{0.5: {}}],
    g: [1, null, []], h: {true: {2: 3}}}"""
MEANT = {
    "a": {1: 3},
    "b": {0: "a", 1: "b"},
    "c": {},
    "d": [[1, 2], [3, 4]],
    "e": {"0": "x"},
    "f": [{0.5: {}}],
    "g": [1, None, []],
    "h": {True: {2: 3}},
}


def test_options_are_as_yaml_means_them_also_from_what_a_run_stores(new_run, tmp_path):
    run = new_run(OPTIONS, f"env.args={TYPED}", f"env.args.expected=as {MEANT}", "actors.count=1")
    run.finish("total_frames=64")
    run.finish("resume=true", "actors.count=0")
    tandem("eval", run.folder)
    tandem("train", run.folder / "config.yaml", f"out={tmp_path}/again", "actors.count=0")


def test_so_they_are_on_the_command_line():
    meant = {"a": {1: [[2]], 7: 3}, "b": ["x"]}
    check_env(OPTIONS, "a={1: [[2]]}", "env.args.a.7=3", "b.0=x", f"expected=as {meant}")


def test_a_config_that_release_1_stored_keeps_its_meaning(tmp_path):
    (tmp_path / "metrics.jsonl").touch()
    (tmp_path / "config.yaml").write_text(f"env: {{id: '{OPTIONS}', args: {{a: {{0: {{x: 1}}}}}}}}")
    words = [f"env.args.{PYTHON}", "env.args.expected=as {'a': [{'x': 1}]}", "--steps", "2"]
    tandem("check-env", tmp_path / "config.yaml", *words)


def test_a_wrapper_that_needs_a_tuple_gets_one(tmp_path):
    wrappers = "wrappers=[{id: ReshapeObservation, shape: [2, 2]}]"
    read = rollout(tmp_path / "out", "gym:CartPole-v1", wrappers, "--steps", "1")
    assert read("observation").shape == (1, 1, 2, 2)


@pytest.mark.parametrize(
    ("name", "transforms"),
    [
        ("step_count", "[RewardSum, InitTracker, RunningObservationNorm]"),
        ("raw", "[{id: ExcludeKeys, keys: [rest]}, CatTensors, StepCounter]"),
        ("env_reward", "[]"),
    ],
)
def test_an_environments_own_entry_is_an_input_whatever_its_name(new_run, name, transforms):
    learns = ["total_frames=1024", "optimizer.lr=0.01", "ppo.gamma=0", "eval.max_steps=10"]
    run = new_run(NAMED, f"env.args.name={name}", f"env.transforms={transforms}", *learns)
    run.finish()
    assert run.summary()["eval_return_mean"] == 10
    inputs = "[observation]" if name == "raw" else f"[{', '.join(sorted([name, 'rest']))}]"
    assert f"inputs: {inputs}" in (run.folder / "config.yaml").read_text()


def test_a_resume_keeps_the_defaults_of_its_checkpoint(new_run):
    run = new_run(NAMED, "env.args.name=step_count")
    run.finish("total_frames=64", "env.reserved_names=true", "env.python.action_mask=none")
    run.finish("resume=true")
    config = (run.folder / "config.yaml").read_text()
    assert "inputs: [rest]" in config
    assert "action_mask: none" in config


def test_the_check_takes_a_config(new_run):
    run = new_run(NAMED, "env.args.name=step_count", "env.transforms=StepCounter")
    _, config, _, *overrides = run.words
    done = tandem("check-env", config, *overrides)
    assert "300 steps of 2 environments" in done.stdout
    assert "The policy reads rest, step_count." in done.stdout
    assert 'a transform replaces the environment\'s observation "step_count"' in done.stderr
    wrong = tandem("check-env", config, *overrides, "env.transforms=GrayScale", status=2)
    assert "GrayScale, which cannot be used here" in wrong.stderr


def test_the_example_learns(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path("examples").absolute()))
    words = [f"env.args.{PYTHON}", "actors.count=0", "total_frames=20000", "eval.episodes=400"]
    done = tandem("train", "examples/python_env.yaml", *words, f"out={tmp_path}/run")
    assert "WARN" not in done.stderr
    summary = json.loads((tmp_path / "run/summary.json").read_text())
    # Random legal choices earn 1.26, and leave as little room.
    assert summary["eval_return_mean"] > 1.6
    assert 1.2 < summary["eval_info"]["weight"] < 1.5
