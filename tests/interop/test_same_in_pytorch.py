"""examples/exported_policy.py acts as the run that it was exported from."""

import importlib.util
import json

import gymnasium
import numpy as np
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
        (
            "pendulum_ppo",
            "Pendulum-v1",
            ["model={trunk_hidden: [9], layer_norm: true, activation: gelu}", "ppo.epochs=1"],
        ),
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


class StartsAt(gymnasium.Wrapper):
    """An Acrobot whose seed picks one of the given first observations."""

    def __init__(self, env, starts):
        super().__init__(env)
        self.starts = starts

    def reset(self, *, seed, options=None):
        super().reset(seed=seed)
        cos1, sin1, cos2, sin2, *speeds = self.starts[seed]
        self.unwrapped.state = np.array([np.arctan2(sin1, cos1), np.arctan2(sin2, cos2), *speeds])
        return self.starts[seed], {}


def test_it_gets_the_same_score_in_gymnasium(tandem, tmp_path, monkeypatch):
    folder = exported(tandem, tmp_path, "acrobot_ppo", "total_frames=200000")
    assert json.loads(tandem("eval", tmp_path / "run"))["eval_return_mean"] > -120
    played = ["--policy", tmp_path / "run", "--deterministic", "--envs", "100", "--steps", "500"]
    tandem("rollout", "Acrobot-v1", *played, "--out", tmp_path / "data")
    steps = TensorDict.load(tmp_path / "data").apply(torch.Tensor.clone)
    done = steps["next", "done"][..., 0]
    first_episode = done.cumsum(1) == done
    rewards = steps.get(("next", "env_reward"), steps["next", "reward"])[..., 0]
    ours = (rewards * first_episode).sum(1).numpy()

    # Episode by episode, since a few that never swing up would decide a mean.
    starts = steps.get(("raw", "observation"), steps["observation"])[:, 0].numpy()
    env = gymnasium.wrappers.RecordEpisodeStatistics(StartsAt(gymnasium.make("Acrobot-v1"), starts))
    monkeypatch.setattr(gymnasium, "make", lambda *_, **__: env)
    mean = example.mean_return(folder, 100)
    theirs = np.array(env.return_queue)
    assert mean == pytest.approx(theirs.mean())
    # The system is chaotic, so rounding may part a long episode from its twin.
    assert (theirs == ours).sum() >= 90


def test_it_reads_options_as_the_worker_does():
    given = ["False", "null", "'1.10'", "a b", 3, True, ["(1, 2)"]]
    assert example.typed(given) == [False, None, "1.10", "a b", 3, True, [(1, 2)]]
