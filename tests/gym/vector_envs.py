"""Vector environments, as people write their own."""

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv, VectorEnv


class Counters(VectorEnv):
    """A row counts its steps, and each earns the count. Action 1 ends the episode from 3 on.

    Only action 0 is legal at a count of 1. The second observation is drawn once for each episode,
    from a generator that the rows share.
    """

    single_observation_space = spaces.Box(0, np.inf, (2,), np.float64)
    single_action_space = spaces.Discrete(2)

    def __init__(self, num_envs, mode, reset_mask=False, states=False, final_obs=True):
        self.num_envs, self.takes_mask, self.final_obs = num_envs, reset_mask, final_obs
        self.metadata = {"autoreset_mode": AutoresetMode(mode)}
        self.mode, self.seen = mode, np.zeros((num_envs, 2))
        if states:
            self.get_state = lambda: (self.seen, self.ended)
            self.set_state = lambda state: vars(self).update(seen=state[0], ended=state[1])

    def begin(self, rows):
        self.seen[rows, 0], self.seen[rows, 1] = 0, self.np_random.random(rows.sum())

    def action_masks(self):
        return np.stack([np.ones(self.num_envs), self.seen[:, 0] != 1], axis=1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        rows = np.ones(self.num_envs, bool)
        if self.takes_mask and options:
            rows = options["reset_mask"]
        self.ended = getattr(self, "ended", rows) & ~rows
        self.begin(rows)
        return self.seen, {}

    def step(self, actions):
        assert self.action_masks()[np.arange(self.num_envs), actions].all()
        assert self.mode != "Disabled" or not self.ended.any()
        self.seen[:, 0] += 1
        if self.mode == "NextStep":
            self.begin(self.ended)
        rewards = self.seen[:, 0].copy()
        self.ended = (rewards >= 3) & (actions == 1)
        info = {"count": rewards, "rows": self.num_envs}
        if self.mode == "SameStep":
            if self.final_obs:
                info["final_obs"] = self.seen.copy()
            self.begin(self.ended)
        return self.seen, rewards, self.ended, np.zeros(self.num_envs, bool), info


def cartpoles(num_envs, mode, kind="sync", wrapper=None, **options):
    """Gymnasium's own, but built here, so that the mode is not Tandem's to choose."""
    make = SyncVectorEnv if kind == "sync" else AsyncVectorEnv
    env = make([lambda: gymnasium.make("CartPole-v1", **options)] * num_envs, autoreset_mode=mode)
    return getattr(gymnasium.wrappers.vector, wrapper)(env) if wrapper else env


gymnasium.register("CartPoles-v0", vector_entry_point=cartpoles)
gymnasium.register("Counters-v0", vector_entry_point=Counters)
