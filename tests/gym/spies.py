"""Wrappers that show what Tandem does with the Atari emulator."""

import gymnasium
import numpy as np


class PaysForResets(gymnasium.Wrapper):
    """Adds the number of episodes so far to each reward."""

    resets = 0

    def reset(self, **options):
        self.resets += 1
        return self.env.reset(**options)

    def step(self, action):
        seen, reward, *rest = self.env.step(action)
        return seen, reward + self.resets, *rest


class Joystick(gymnasium.Wrapper):
    """Observes the action asked for, the one played, the one played before, and the ROM's loads."""

    def __init__(self, env):
        super().__init__(env)
        self.observation_space = gymnasium.spaces.Box(0, 99, (4,), np.int64)
        self.spy = env.unwrapped.ale.ale = Spy(env.unwrapped.ale.ale)

    def reset(self, **options):
        self.spy.played = 0
        return np.zeros(4, np.int64), self.env.reset(**options)[1]

    def step(self, action):
        before = self.spy.played
        _, *rest = self.env.step(action)
        asked = self.spy.getMinimalActionSet()[action].value
        return np.array([asked, self.spy.played, before, self.spy.loads]), *rest


class Spy:
    def __init__(self, ale):
        self.ale, self.played, self.loads = ale, 0, 0

    def __getattr__(self, name):
        self.loads += name == "loadROM"
        return getattr(self.ale, name)

    def act(self, action, *strength):
        self.played = action
        return self.ale.act(action, *strength)
