"""The user's environments, of each kind."""

import gc

import gymnasium
import pytest
import torch
import torchrl.envs

import tandem
import user_envs
from runs import ONE_SHARD, ROUND, SMALL, digest, events, python, train
from user_models import mlp
from user_simulators import Walk


def test_a_factory_and_a_vector_factory_give_the_run_of_the_id():
    expected = digest(train(env="gym:CartPole-v1", **ONE_SHARD))
    assert digest(train(env=lambda: gymnasium.make("CartPole-v1"), **ONE_SHARD)) == expected
    assert digest(train(env=user_envs.cartpoles, **ONE_SHARD)) == expected


def test_a_policy_speaks_the_spaces_of_its_environment():
    args = {"label": "1.10", "table": {1: "a", "2": [[3], {}]}}
    keys = {"env.args": args, "optimizer.lr": 0.01, "total_frames": 10 * ROUND}
    run = train("run", env=user_envs.Cue, **ONE_SHARD, **keys)
    python("-m", "tandem", "export", "run", "--out", "export")
    env = user_envs.Cue()
    for policy in (tandem.load(run), tandem.load("export")):
        for seed in range(10):
            observation, info = env.reset(seed=seed)
            assert env.step(policy.act(observation, info))[1] == 1
            env.step(policy.act(observation, info, deterministic=False))
    with pytest.raises(ValueError, match="needs info, with the mask action_mask"):
        policy.act(observation)


def test_an_exception_in_another_process_has_its_traceback():
    with pytest.raises(RuntimeError, match=r"(?s)user_envs.py.*in step.*the pole is missing"):
        train(env=user_envs.Broken, **ONE_SHARD)


@pytest.mark.parametrize(
    ("env", "keys"),
    [
        (Walk, {}),
        (Walk, {"env.args.resets_every_step": True}),
        (torchrl.envs.PendulumEnv, {"env.transforms": [{"id": "StepCounter", "max_steps": 5}]}),
    ],
)
def test_a_simulator_resumes_where_it_was(env, keys):
    train("run", env=env, total_frames=2 * ROUND, **keys)
    resumed = train("run", env=env, resume=True, **keys)
    assert not events(resumed, "shard_restarted")
    assert (
        digest(resumed) == digest(train(env=env, **keys)) != digest(train(env=env, seed=1, **keys))
    )


def test_a_simulator_reports_info_is_closed_and_passes_check_env():
    run = train(env=Walk)
    assert 1 in run.metrics["info/where/far"]
    observation = Walk(5, "cpu").reset(torch.ones(5, dtype=torch.bool))
    assert tandem.load(run, 5).act(observation, deterministic=False).max() < 2
    gc.collect()
    assert Walk.open_ones == 1
    Walk.open_ones = 0
    python("-m", "tandem", "check-env", "python:user_simulators:Walk")


def test_a_torchrl_environment_with_state_gives_the_steps_of_its_simulator():
    def make():
        return torchrl.envs.GymEnv("CartPole-v1")

    config = {**SMALL, "unroll_length": 40, "env": {"shards": 1, "envs_per_shard": 3}}
    with tandem.DistributedCollector(config, mlp(4, 2), env=make) as collector:
        rollout = next(iter(collector))
    done = rollout["next", "done"][:, :-1, 0]
    continues = (rollout["observation"][:, 1:] == rollout["next", "observation"][:, :-1]).all(-1)
    assert done.any()
    assert torch.equal(continues, ~done)
    real = gymnasium.make("CartPole-v1").unwrapped
    for step in rollout.reshape(-1):
        real.reset()
        real.state = step["observation"].numpy()
        seen = real.step(int(step["action"]))[0]
        assert seen == pytest.approx(step["next", "observation"].numpy(), abs=1e-5)


def altered(change):
    class Altered(Walk):
        def step(self, action):
            return change(*super().step(action))

    return Altered


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (lambda seen, *rest: ({"at": seen["at"]}, *rest), "observation lacks action_mask"),
        (lambda seen, *rest: ({**seen, "at": seen["at"][0]}, *rest), r"at the shape \[2\], not"),
        (lambda seen, reward, *rest: (seen, reward.numpy(), *rest), "the reward as a ndarray"),
        (lambda seen, reward, *rest: (seen, reward * torch.nan, *rest), "reward.* the value -?nan"),
        (lambda *all: all[:3], "observation, reward, terminated and truncated"),
    ],
)
def test_what_a_simulator_gives_is_checked(change, complaint):
    with pytest.raises((ValueError, TypeError, RuntimeError), match=complaint):
        train(env=altered(change))


@pytest.mark.parametrize(
    ("env", "keys", "complaint"),
    [
        (dict, {}, "env gives a dict, but must give"),
        (lambda: user_envs.cartpoles(2), {}, "must take num_envs"),
        (Walk, {"env.args.sped": 1}, "Walk does not fit its options.*sped"),
        (Walk, {"env.workers": 2}, "must be 0 for a batched simulator"),
        ("python:user_envs:Cue", {}, "begin the id with gym:"),
    ],
)
def test_an_environment_that_cannot_serve_is_refused(env, keys, complaint):
    with pytest.raises(tandem.ConfigError, match=complaint):
        train(env=env, **keys)


@pytest.mark.parametrize("env", ["gym:Local-v0", lambda: gymnasium.make("Local-v0")])
def test_what_this_process_has_registered_reaches_the_environments_process(env, monkeypatch):
    spec = gymnasium.envs.registration.EnvSpec("Local-v0", lambda: user_envs.Cue())
    monkeypatch.setitem(gymnasium.registry, spec.id, spec)
    assert train(env=env, **ONE_SHARD).metrics["episodes"] == [ROUND] * 4


def test_a_model_does_not_read_what_torchrls_transforms_count():
    def make():
        counting = torchrl.envs.Compose(torchrl.envs.StepCounter(3), torchrl.envs.RewardSum())
        return torchrl.envs.TransformedEnv(torchrl.envs.GymEnv("CartPole-v1"), counting)

    run = train(env=make, model=lambda _: (mlp(4, 2), mlp(4, 1)), total_frames=ROUND, **ONE_SHARD)
    assert run.metrics["episode_length_mean"] == [3]
