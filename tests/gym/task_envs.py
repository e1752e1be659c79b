"""Small tasks whose right results are known: with masks, `info`, lives and odd names."""

import copy
import pickle

import gymnasium
import numpy as np
from gymnasium import spaces

CELLS = 4


class Board(gymnasium.Env):
    """Fill the free cells; from left to right earns 4. The last mask allows nothing."""

    action_space = spaces.Discrete(CELLS, start=1)

    def __init__(
        self,
        via="observation",
        name="action_mask",
        dtype="int8",
        cut=False,
        spoil=None,
        blocks=False,
    ):
        self.blocks = blocks
        self.via, self.name, self.dtype, self.cut, self.spoil = via, name, dtype, cut, spoil
        self.observation_space = spaces.Dict(free=spaces.Box(0, 1, (CELLS,)))
        if via == "observation":
            self.observation_space[name] = spaces.Box(0, 1, (2, 2), np.dtype(dtype).type)
        if via == "method":
            self.action_masks = lambda: self.mask().ravel().tolist()

    def mask(self):
        if self.spoil and self.free.sum() == 2:
            return eval(self.spoil, {"np": np})
        return self.free.astype(self.dtype).reshape(2, 2)

    def show(self):
        seen, info = {"free": self.free.astype(np.float32)}, {}
        if self.via != "method" and (self.via != "late" or not self.free.all()):
            (seen if self.via == "observation" else info)[self.name] = self.mask()
        return seen, info

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.free = np.ones(CELLS, bool)
        if self.blocks:
            self.free[self.np_random.integers(CELLS, size=2)] = False
        return self.show()

    def step(self, action):
        assert self.free[action - 1], "the cell is taken"
        reward = float(action - 1 == self.free.argmax())
        self.free[action - 1] = False
        over = not self.free.any()
        seen, info = self.show()
        return seen, reward, over and not self.cut, over and self.cut, info


class Choices(gymnasium.Env):
    """A nested action, of which only the last category of each masked choice is legal."""

    observation_space = spaces.Discrete(1)
    action_space = spaces.Dict(
        pair=spaces.MultiDiscrete([2, 3]), one=spaces.Discrete(2), push=spaces.Box(0, 1)
    )

    def reset(self, *, seed=None, options=None):
        return 0, {"action_mask": {"pair": (np.int8([0, 1]), np.int8([0, 0, 1])), "one": [0, 255]}}

    def step(self, action):
        return 0, 0.0, True, False, {}


class Orders(gymnasium.Env):
    """Each element of a nested action should name the cue, which is a flag in a byte."""

    observation_space = spaces.Box(0, 1, (1,), np.uint8)
    action_space = spaces.Dict(
        grid=spaces.MultiDiscrete([[2, 3], [2, 3]]),
        lamps=spaces.MultiBinary(2),
        count=spaces.Box(-1, 2, (), np.int16),
        pair=spaces.Tuple([spaces.Discrete(2), spaces.Box(-3, 4, (1, 2), np.float64)]),
    )

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cue = self.np_random.integers(2, size=1, dtype=np.uint8)
        return self.cue, {}

    def step(self, action):
        assert self.action_space.contains(action)
        parts = [action["grid"], action["lamps"], action["count"], *action["pair"]]
        hits = np.concatenate([(np.ravel(part) > 0.5) == self.cue for part in parts])
        return self.cue, hits.mean(), True, False, {}


class Shop(gymnasium.Env):
    """A mask of one array, for the only discrete part of a nested action."""

    observation_space = spaces.Box(0, 1)

    def __init__(self, binary=False):
        pick = spaces.MultiBinary(2) if binary else spaces.Discrete(4)
        self.action_space = spaces.Dict(pick=pick, amount=spaces.Box(0, 20))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.mask = np.eye(2)[self.np_random.integers(2, size=2)].ravel()
        return np.float32([0]), {"action_mask": self.mask}

    def step(self, action):
        pick = action["pick"]
        assert self.mask[np.add(pick, [0, 2]) if np.ndim(pick) else pick].all()
        return np.float32([0]), 1.0, True, False, {}


class Named(gymnasium.Env):
    """Naming the parity of the step earns 1, ten times. Only the entry `name` shows it."""

    action_space = spaces.Discrete(2)

    def __init__(self, name):
        self.name = name
        self.observation_space = spaces.Dict({name: spaces.Discrete(2), "rest": spaces.Box(0, 9)})

    def show(self):
        return {self.name: self.steps % 2, "rest": np.float32([7])}

    def reset(self, *, seed=None, options=None):
        self.steps = 0
        return self.show(), {}

    def step(self, action):
        reward = float(action == self.steps % 2)
        self.steps += 1
        return self.show(), reward, self.steps == 10, False, {}


class Game(gymnasium.Env):
    """Twelve steps that earn 5 each, with a life lost in every fourth."""

    observation_space = spaces.Box(0, 12)
    action_space = spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return np.zeros(1, np.float32), {"level": 3, "cost": 100}

    def step(self, action):
        self.steps += 1
        info = {
            "prize": 0.75 if self.steps == 12 else 0,
            "steps": np.int16(self.steps),
            "cost": np.float32(0.5),
            "lives": 3 - self.steps // 4,
            "deep": {"<b>luck": np.array(self.np_random.random())},
            "early": 2 if self.steps < 3 else None,
            "text": "7",
            "array": np.ones(1),
            "lost": np.nan,
        }
        if self.steps == 12:
            info["won"] = np.True_
        return np.float32([self.steps]), 5.0, self.steps == 12, False, info


class Lives(gymnasium.Wrapper):
    """Clips the reward, and ends an episode at each lost life; a reset then goes on playing."""

    last, over = None, True

    def reset(self, **kwargs):
        if self.over:
            self.over = False
            self.last, info = self.env.reset(**kwargs)
            return self.last, info
        return self.last, {}

    def step(self, action):
        for twin in (copy.copy(self.unwrapped), pickle.loads(pickle.dumps(self.unwrapped))):
            twin.np_random = np.random.default_rng(0)
            twin.step(action)  # A look ahead, which must count for nothing.
        self.last, reward, self.over, truncated, info = self.env.step(action)
        return self.last, min(reward, 1), info["steps"] % 4 == 0, truncated, info


class Mirrored(gymnasium.ActionWrapper):
    def action(self, action):
        return CELLS + 1 - action


class Options(Game):
    def __init__(self, expected, **given):
        assert repr(given) == expected.removeprefix("as "), given


def wrapped_game():
    return Lives(Game())


for kind in (Board, Choices, Orders, Shop, Named, Game, Options):
    gymnasium.register(f"{kind.__name__}-v0", kind)
gymnasium.register("WrappedGame-v0", wrapped_game)
