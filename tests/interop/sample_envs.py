"""Gymnasium environments of a user's own, for test_gym.py."""

import ctypes
import os
import time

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
                time.sleep(6)  # A helper, which still has the worker's socket.
            os._exit(7)
        if self.fault == "hang":
            print(f"hanging in {os.getpid()}")
            ctypes.PyDLL(None).sleep(300)  # It keeps the interpreter's lock.
        return self.observe(action), self.gain * self.steps, self.steps == 3, False, {}

    def close(self):
        if self.closed:
            os.mknod(self.closed)


gymnasium.register("Echo-v0", Echo)
