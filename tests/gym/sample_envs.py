"""Gymnasium environments of a user's own."""

import ctypes
import os
import random
import subprocess
import time
from pathlib import Path

import gymnasium
import numpy as np
from gymnasium import spaces


class Echo(gymnasium.Env):
    """Observes its last action, in every kind of space, and prints as it goes."""

    def __init__(self, fault=None, gain=1, flags=None, closed=None):
        expected = {"fast": True, "names": ["a b", 2.5], "map": None, "walls": [{"x": "1.10"}]}
        assert flags in (None, expected)
        self.fault, self.gain, self.closed = fault, gain, closed
        self.action_space = spaces.Dict(
            push=spaces.Box(-1, 1, (2,), np.float64),
            parts=spaces.Tuple(
                [
                    spaces.Discrete(3, start=-1),
                    spaces.MultiDiscrete([[2, 5]], start=[[10, 20]]),
                    spaces.MultiBinary(2),
                ]
            ),
        )
        pixels = spaces.Box(0, 255, (200, 300, 3), np.uint8)
        self.observation_space = spaces.Dict(last=self.action_space, pixels=pixels)
        if fault == "space":
            self.observation_space = spaces.Text(5)

    def observe(self, action):
        print("a line on stdout")
        return {
            "last": action,
            "pixels": self.np_random.integers(256, size=(200, 300, 3), dtype="B"),
        }

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        self.action_space.seed(seed)
        return self.observe(self.action_space.sample()), {}

    def step(self, action):
        assert self.action_space.contains(action)
        assert self.steps < 3, "stepped after the end"
        self.steps += 1
        if self.fault == "raise":
            raise ZeroDivisionError("the gears broke")
        if self.fault == "exit":
            if os.fork() == 0:
                os.closerange(0, 3)
                time.sleep(8)  # A helper, which still has the worker's socket.
            os._exit(7)
        if self.fault == "hang":
            print(f"hanging in {os.getpid()}")
            ctypes.PyDLL(None).sleep(300)  # It keeps the interpreter's lock.
        return self.observe(action), self.gain * self.steps, self.steps == 3, False, {}

    def close(self):
        if self.closed:
            Path(self.closed).touch()


class Gives(gymnasium.Env):
    """Returns what its options spell at its third step, after Gymnasium's checker has looked."""

    def __init__(self, space="Box(-1, 1, (2,))", seen=None, reward="0.0", step=None, reset=None):
        self.names = {**vars(spaces), "dict": dict, "np": np, "nan": np.nan, "inf": np.inf}
        self.observation_space = eval(space, self.names)
        self.action_space = spaces.Discrete(2)
        self.seen, self.reward, self.step_gives, self.reset_gives = seen, reward, step, reset

    def reset(self, *, seed=None, options=None):
        self.steps = 0
        self.observation_space.seed(0)
        self.usual = self.observation_space.sample()
        return self.usual if self.reset_gives == "old" else (self.usual, {})

    def step(self, action):
        self.steps += 1
        if self.step_gives == "old":
            return self.usual, 0.0, False, {}
        if self.steps != 3:
            return self.usual, 0.0, self.steps == 5, False, {}
        seen = self.usual if self.seen is None else eval(str(self.seen), self.names)
        return seen, eval(str(self.reward), self.names), None, np.array([False]), {}


class Walk(gymnasium.Env):
    """A random walk that the action pushes. `source` says where its randomness comes from."""

    observation_space = spaces.Box(-np.inf, np.inf, (1,), np.float64)
    action_space = spaces.Discrete(2)

    def __init__(self, source="own", length=27, pause=0):
        self.source, self.length, self.pause = source, length, pause
        self.drift = random.random() + hash("text") % 7

    def draw(self, at_reset):
        if self.source == "numpy" or (self.source == "numpy_at_reset" and at_reset):
            return np.random.normal()
        if self.source == "system":
            return random.SystemRandom().random()
        return self.np_random.normal()

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps, self.place = 0, self.draw(at_reset=True) + self.drift
        return np.array([self.place]), {}

    def step(self, action):
        time.sleep(self.pause)
        self.steps += 1
        self.place += action - 0.5 + self.draw(at_reset=False)
        return np.array([self.place]), -abs(self.place), self.steps == self.length, False, {}


class SavedWalk(Walk):
    def __init__(self, forgets=False, **options):
        super().__init__(**options)
        self.forgets = forgets

    def get_state(self):
        return {"steps": self.steps} | ({} if self.forgets else {"place": np.float64(self.place)})

    def set_state(self, state):
        vars(self).update(state)


class Noisy(Walk):
    def step(self, action):
        print("a line on stdout " * 100)
        return super().step(action)


class Helped(Walk):
    """Has a helper process, for which there is a file in `folder` until it is closed."""

    def __init__(self, folder, **options):
        super().__init__(**options)
        self.helper = subprocess.Popen(["cat"], stdin=subprocess.PIPE)
        self.mark = Path(folder) / f"{os.getpid()}-{self.helper.pid}.helper"
        self.mark.touch()

    def close(self):
        self.helper.terminate()
        self.helper.wait()
        self.mark.unlink()


for kind in (Echo, Gives, Walk, SavedWalk, Noisy, Helped):
    gymnasium.register(f"{kind.__name__}-v0", kind)
