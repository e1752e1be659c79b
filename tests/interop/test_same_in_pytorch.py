"""examples/exported_policy.py acts as the run that it was exported from."""

import importlib.util
import json

import gymnasium
import pytest
import torch
from tensordict import TensorDict

spec = importlib.util.spec_from_file_location("example", "examples/exported_policy.py")
example = importlib.util.module_from_spec(spec)
spec.loader.exec_module(example)

NORMALISED = "env.transforms=[RunningObservationNorm, RunningReturnNorm]"


def exported(tandem, folder, config, *changes):
    tandem("train", f"configs/{config}.yaml", f"out={folder}/run", "actors.count=0", *changes)
    tandem("export", folder / "run", "--out", folder / "policy")
    return folder / "policy"


@pytest.mark.parametrize(
    ("config", "env", "changes"),
    [
        ("cartpole_ppo", "CartPole-v1", ["model.recurrent=gru", "ppo.epochs=2", NORMALISED]),
        ("pendulum_ppo", "Pendulum-v1", ["model.recurrent=lstm", "ppo.epochs=1"]),
        ("hopper_ppo", "Hopper-v5", []),
        ("cartpole_dqn", "CartPole-v1", []),
        ("pendulum_sac", "Pendulum-v1", ["replay.steps_per_frame=0.1"]),
    ],
)
def test_it_takes_the_same_actions(tandem, tmp_path, config, env, changes):
    folder = exported(tandem, tmp_path, config, "total_frames=2000", "eval.episodes=1", *changes)
    played = ["--policy", tmp_path / "run", "--deterministic", "--steps", "250"]
    tandem("rollout", env, *played, "--out", tmp_path / "data")
    policy, state = example.Policy(folder, gymnasium.make(env).action_space), None
    steps = TensorDict.load(tmp_path / "data")[0].apply(torch.Tensor.clone)
    assert steps["next", "done"].any()
    for step in steps:
        action, state = policy.act(step.get(("raw", "observation"), step["observation"]), state)
        assert action == pytest.approx(step["action"].numpy(), abs=1e-5)
        if step["next", "done"]:
            state = None


def test_it_gets_the_same_score_in_gymnasium(tandem, tmp_path):
    folder = exported(tandem, tmp_path, "acrobot_ppo", "total_frames=200000")
    ours = json.loads(tandem("eval", tmp_path / "run"))
    assert ours["eval_return_mean"] > -120
    # The episodes start elsewhere, so this allows four standard errors of the difference.
    margin = 4 * ours["eval_return_std"] * (2 / 100) ** 0.5
    assert example.mean_return(folder, 100) == pytest.approx(ours["eval_return_mean"], abs=margin)


def test_it_reads_options_as_the_worker_does():
    given = ["False", "null", "'1.10'", "a b", 3, True, ["(1, 2)"]]
    assert example.typed(given) == [False, None, "1.10", "a b", 3, True, [(1, 2)]]
