"""What an environment returns is held to its spaces."""

import numpy as np
import pytest
from program import check_env, rollout

GIVES = "gym:sample_envs:Gives-v0"
BYTES = "space=Box(0, 255, (2,), np.uint8)"
DOUBLES = "space=Box(-inf, inf, (2,), np.float64)"


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["space=Discrete(4)", "seen=4"], "observation has the value 4, which is not in its space"),
        (["space=Discrete(4, start=2)", "seen=1"], "has the value 1, which is not in its space"),
        (["space=Box(0, 9, (2,), np.uint8)", "seen=(1, 10)"], "value 10, which is not in its"),
        (["space=Dict(a=MultiBinary(2))", "seen=dict(a=(0, 2))"], "a has the value 2, which"),
        (["space=Dict(a=MultiBinary(2))", "seen=dict()"], "the observation lacks a"),
        (["seen=np.float32([0, nan])"], "has the value nan, which is not in its space"),
        (["seen=np.float32([0, -inf])"], "has the value -inf, which is not in its space"),
        ([BYTES, "seen=(0.5, 1.0)"], "has the value 0.5, which its space"),
        ([BYTES, "seen=(1, 300)"], "has the value 300, which its space"),
        ([DOUBLES, "seen=np.array([1e300, 0])"], "value 1e+300, which float32 cannot hold"),
        (["space=Box(-inf, inf, (2,))", "seen=(1e300, 0)"], "value 1e+300, which its space"),
        (["seen=np.zeros(3)"], "observation has the shape (3,), unlike Box"),
        (["seen=np.array(['a', 'b'])"], "where numbers are needed"),
        (["reward=nan"], "the reward is nan"),
        (["reward=np.float64(1e39)"], "the reward is 1e+39"),
        (["reward=print()"], "the reward is None, where numbers are needed"),
        (["reward=np.ones(2)"], "the reward has the shape (2,), but must be one number"),
        (["step=old"], "step returned four values"),
        (["step=old", "max_episode_steps=9"], "step returned four values"),
        (["reset=old"], "reset must return an observation and an info dict"),
    ],
)
def test_a_wrong_value_is_an_error_that_names_it(options, complaint):
    assert complaint in check_env(GIVES, *options, "--envs", "1", status=1).stderr


@pytest.mark.parametrize(
    ("options", "seen", "reward"),
    [
        ([BYTES, "seen=(3.0, 255.0)", "reward=np.array([2])"], [3, 255], 2),
        ([DOUBLES, "seen=(inf, 1)", "reward=np.float32(0.5)"], [np.inf, 1], 0.5),
        (["space=Discrete(3, start=19)", "seen=np.uint8(21)", "reward=True"], 2, 1),
    ],
)
def test_a_value_that_loses_nothing_is_converted(tmp_path, options, seen, reward):
    read = rollout(tmp_path / "out", GIVES, *options, "--steps", "4", "--envs", "1")
    assert read("next/observation")[0, 2].tolist() == seen
    assert read("next/reward")[0, 2].item() == reward
    assert not read("next/done").any()


def test_a_float_outside_its_bounds_is_kept_with_one_warning(new_run, tmp_path):
    said = new_run(GIVES, "env.args.seen=(0, 1000)", "actors.count=2").finish().stderr
    assert said.count("observation has values outside its space") == 1
    read = rollout(tmp_path / "out", GIVES, "seen=(0, 1000)", "--steps", "3")
    assert read("next/observation")[0, 2].tolist() == [0, 1000]


def test_a_wrong_value_ends_a_run_before_it_is_stored(new_run):
    run = new_run(GIVES, "env.args.reward=nan", "algorithm=dqn")
    said = run.finish(status=1).stderr
    assert "shard 0 failed" in said
    assert "the reward is nan" in said
    assert not list(run.folder.glob("checkpoints/*"))
