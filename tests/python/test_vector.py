"""The built-in environments as Gymnasium's VectorEnv."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import vector

import tandem

IDS = ["CartPole-v1", "Pendulum-v1", "Acrobot-v1", "MountainCar-v0", "Hopper-v5"]


class FirstRow(gymnasium.Env):
    """Gymnasium's checker takes only single environments."""

    def __init__(self, inner):
        self.inner = inner
        self.observation_space = inner.single_observation_space
        self.action_space = inner.single_action_space

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        seen, info = self.inner.reset(seed=seed, options=options)
        return seen[0], info

    def step(self, action):
        seen, *numbers, info = self.inner.step([action])
        return seen[0], *(each.item() for each in numbers), info


@pytest.mark.filterwarnings("ignore:.*(infinity|symmetric)")
@pytest.mark.parametrize("name", IDS)
def test_gymnasiums_checker_passes(name):
    check_env(FirstRow(tandem.make_vec(name)), skip_render_check=True)
    env, real = tandem.make_vec(name, 3), gymnasium.make_vec(name, 3, "sync")
    assert env.action_space == real.action_space
    assert env.observation_space.shape == real.observation_space.shape
    assert env.observation_space.contains(env.reset(seed=0)[0])


@pytest.mark.parametrize("mode", AutoresetMode)
def test_each_mode_resets_as_gymnasiums_own_vector_environment(mode):
    env = tandem.make_vec("CartPole-v1", 3, autoreset_mode=mode)
    real = gymnasium.make_vec("CartPole-v1", 3, "sync", {"autoreset_mode": mode})
    real.reset(seed=0)
    seen, _ = env.reset(seed=0)
    env.action_space.seed(0)
    ended, episodes = np.zeros(3, bool), 0
    for _ in range(100):
        for row, inner in enumerate(real.envs):
            inner.unwrapped.state = seen[row]
        actions = env.action_space.sample()
        (seen, *ours, info), (expected, *theirs, their_info) = env.step(actions), real.step(actions)
        np.testing.assert_equal(ours, theirs)
        assert [each.dtype for each in ours] == [each.dtype for each in theirs]
        assert info.keys() == their_info.keys()
        fresh = {AutoresetMode.NEXT_STEP: ended, AutoresetMode.SAME_STEP: ours[1]}.get(mode)
        fresh, ended = np.zeros(3, bool) if fresh is None else fresh, ours[1]
        np.testing.assert_allclose(seen[~fresh], expected[~fresh], atol=1e-5)
        assert (abs(seen[fresh]) <= 0.05).all()
        for row in np.flatnonzero(info.get("_final_obs", [])):
            np.testing.assert_allclose(
                info["final_obs"][row], their_info["final_obs"][row], atol=1e-5
            )
        episodes += ended.sum()
        if mode is AutoresetMode.DISABLED and ended.any():
            real.reset(options={"reset_mask": ended})
            seen, _ = env.reset(options={"reset_mask": ended})
    assert episodes > 5


def test_gymnasiums_wrappers_take_it():
    env = tandem.make_vec("Pendulum-v1", 2, g=0)
    env = vector.NormalizeObservation(vector.RecordEpisodeStatistics(vector.ClipAction(env)))
    env.reset(seed=1)
    infos = [env.step(np.full((2, 1), 9.0))[-1] for _ in range(200)]
    assert infos[-1]["episode"]["l"].tolist() == [200, 200]


def test_misuse_is_named():
    env = tandem.make_vec("CartPole-v1", 2)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step([0, 0])
    env.reset()
    for actions in ([0, 2], [0.5, 1]):
        with pytest.raises(ValueError, match=r"not in Discrete\(2\)"):
            env.step(actions)
    with pytest.raises(RuntimeError, match="action"):
        env.step([0, 1, 0])
    with pytest.raises(tandem.ConfigError, match='did you mean "CartPole-v1"'):
        tandem.make_vec("Cartpole-v1")


def test_a_game_of_several_agents_is_refused():
    with pytest.raises(tandem.ConfigError, match="Spread-v0 has several agents"):
        tandem.make_vec("Spread-v0")
