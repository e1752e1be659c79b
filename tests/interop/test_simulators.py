"""Each native simulator does what Gymnasium's does, one transition at a time from equal states."""

from functools import partial
from pathlib import Path

import gymnasium
import mujoco
import numpy as np
import pytest
from tensordict import TensorDict

assert_close = partial(np.testing.assert_allclose, equal_nan=False)

CLASSIC = [
    "CartPole-v1",
    "CartPoleNoVelocity-v1",
    "Pendulum-v1",
    "Acrobot-v1",
    "MountainCar-v0",
    "MountainCarContinuous-v0",
]
ROBOTS = ["HalfCheetah-v5", "Hopper-v5", "Walker2d-v5", "Ant-v5"]
NEVER_TERMINATES = {"Pendulum-v1", "HalfCheetah-v5"}
# As in locomotion.cc: room for MuJoCo's state, and then how far the robot has come.
MAX_STATE = 256


def reference(name):
    """Gymnasium's environment, and the part of its observation that Tandem's has."""
    hidden = name == "CartPoleNoVelocity-v1"
    return gymnasium.make("CartPole-v1" if hidden else name), slice(None, None, 1 + hidden)


def record(env_bridge, folder, name, rows, steps):
    env_bridge(name, str(rows), str(steps), folder / "out")
    return TensorDict.load(folder / "out").numpy()


def put(env, state):
    if not hasattr(env, "model"):
        env.state, env.steps_beyond_terminated = state.copy(), None
        return
    parts = mujoco.mjtState.mjSTATE_INTEGRATION
    size = mujoco.mj_stateSize(env.model, parts)
    mujoco.mj_setState(env.model, env.data, state[:size].copy(), parts)
    env.data.xpos[1, 0] = state[MAX_STATE]


@pytest.mark.parametrize("name", CLASSIC + ROBOTS)
def test_transitions_limits_and_spaces_match(env_bridge, tmp_path, name):
    env, seen = reference(name)
    limit = env.spec.max_episode_steps
    ours = record(env_bridge, tmp_path, name, 4, limit + 1)
    steps, after = ours["steps"], ours["steps"]["next"]
    env.reset(seed=0)
    for row in range(4):
        age = 0
        for t in range(limit + 1):
            put(env.unwrapped, steps["state"][row, t].view(np.float64))
            observation, reward, terminated, _, _ = env.unwrapped.step(steps["action"][row, t])
            place = f"row {row}, step {t}"
            for a, b in ((after["observation"], observation[seen]), (after["reward"], reward)):
                assert_close(a[row, t], b, rtol=1e-6, atol=1e-6, err_msg=place)
            age += 1
            assert after["terminated"][row, t] == terminated, place
            assert after["truncated"][row, t] == (age == limit), place
            age *= not after["done"][row, t].item()
    assert after["terminated"].any() == (name not in NEVER_TERMINATES)

    assert_close(ours["low"], env.observation_space.low[seen], rtol=1e-6)
    assert_close(ours["high"], env.observation_space.high[seen], rtol=1e-6)
    space = env.action_space
    bounds = (0, space.n - 1) if hasattr(space, "n") else (space.low, space.high)
    assert_close((ours["action_low"], ours["action_high"]), bounds, rtol=0)


@pytest.mark.parametrize("name", CLASSIC + ROBOTS)
def test_episodes_start_alike(env_bridge, tmp_path, name):
    env, seen = reference(name)
    ours = record(env_bridge, tmp_path, name, 2000, 1)["steps"]["observation"][:, 0]
    theirs = np.array([env.reset(seed=seed)[0][seen] for seed in range(2000)])
    ours, spread = ours.astype(np.float64), theirs.astype(np.float64).std(0)
    assert (abs(ours.mean(0) - theirs.mean(0, np.float64)) <= 0.15 * spread + 1e-7).all()
    assert_close(ours.std(0), spread, rtol=0.1, atol=1e-7)


@pytest.mark.parametrize("name", CLASSIC + ROBOTS)
def test_it_passes_the_check_with_exact_snapshots(tandem, name):
    assert "It has snapshots" in tandem("check-env", name, "max_episode_steps=70", "--steps", "100")


def test_ant_without_contact_forces_differs_only_in_what_it_shows(tandem, tmp_path):
    for shown in ("true", "false"):
        option = f"include_cfrc_ext_in_observation={shown}"
        tandem("rollout", "Ant-v5", option, "--steps", "30", "--out", tmp_path / shown)
    full, bare = (TensorDict.load(tmp_path / shown)["next"] for shown in ("true", "false"))
    (size,) = gymnasium.make(
        "Ant-v5", include_cfrc_ext_in_observation=False
    ).observation_space.shape
    assert bare["observation"].equal(full["observation"][..., :size])
    assert bare["reward"].equal(full["reward"])


def test_a_model_file_of_ones_own(tandem, tmp_path):
    heavy = tmp_path / "my robot.xml"
    source = gymnasium.make("Hopper-v5").unwrapped.fullpath
    heavy.write_text(
        Path(source).read_text().replace('ctrlrange="-1.0 1.0"', 'ctrlrange="-0.5 0.5"')
    )
    tandem("rollout", "Hopper-v5", f"xml_file={heavy}", "--out", tmp_path / "out")
    assert 0.4 < TensorDict.load(tmp_path / "out")["action"].max() <= 0.5

    heavy.write_text("<mujoco><nonsense/></mujoco>")
    error = tandem("check-env", "Hopper-v5", f"xml_file={heavy}", status=2)
    assert '"xml_file" cannot be loaded' in error
    assert "nonsense" in error
