"""Environments as users write them. It imports no torch, so that their processes start quickly."""

from pathlib import Path

import gymnasium
import numpy as np
from gymnasium import spaces


class Cue(gymnasium.Env):
    """Pays for repeating the cue, in spaces that do not count from 0. One choice is masked."""

    observation_space = spaces.Dict(
        {"cue": spaces.Discrete(2, start=5), "rest": spaces.Tuple([spaces.Box(0, 1, (2,), float)])}
    )
    action_space = spaces.Tuple([spaces.Discrete(3, start=-1), spaces.Box(-2, 2, (1,))])

    def __init__(self, label="1.10", table=None):
        assert label == "1.10"
        assert table in (None, {1: "a", "2": [[3], {}]})

    def shown(self):
        self.cue = int(self.np_random.integers(2))
        return {"cue": 5 + self.cue, "rest": (np.zeros(2),)}, {"action_mask": np.array([1, 1, 0])}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.shown()

    def step(self, action):
        assert self.action_space.contains(action), action
        assert action[0] != 1
        reward = float(action[0] == self.cue - 1)
        seen, info = self.shown()
        return seen, reward, True, False, info


class Broken(gymnasium.Env):
    observation_space, action_space = spaces.Discrete(2), spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        raise KeyError("the pole is missing")


def cartpoles(num_envs):
    return gymnasium.make_vec("CartPole-v1", num_envs, vectorization_mode="sync")


class Noise(gymnasium.Env):
    def __init__(self, seen, taken, masked=False):
        self.observation_space, self.action_space, self.masked = seen, taken, masked

    def show(self):
        self.observation_space.seed(int(self.np_random.integers(2**31)))
        mask = np.arange(self.action_space.n) != self.np_random.integers(3) if self.masked else None
        return self.observation_space.sample(), {"action_mask": mask} if self.masked else {}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.show()

    def step(self, action):
        seen, info = self.show()
        return seen, self.np_random.normal(), self.np_random.random() < 0.2, False, info


class Lane(gymnasium.Env):
    """An episode lasts `length` steps, and pays 1 for each."""

    observation_space = gymnasium.spaces.Box(0, 1, (1,))
    action_space = gymnasium.spaces.Discrete(2)

    def __init__(self, length=3, made=None):
        self.length = length
        if made:
            with Path(made).open("a") as file:
                file.write("x")

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return self.np_random.random(1, np.float32), {}

    def step(self, action):
        self.steps += 1
        return self.np_random.random(1, np.float32), 1.0, self.steps == self.length, False, {}

    def render(self):
        return np.full((9, 11, 3), 20 * self.steps, np.uint8)
