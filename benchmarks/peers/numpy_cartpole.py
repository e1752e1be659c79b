"""Gymnasium's batched NumPy CartPole, many times faster than a list of single ones."""

from typing import Any

import gymnasium
import numpy as np


def make(envs: int, seed: int = 0) -> Any:
    env = gymnasium.make_vec("CartPole-v1", envs, vectorization_mode="vector_entry_point")
    env.reset(seed=seed)
    return env.unwrapped


def restart(env: Any, rows: np.ndarray) -> np.ndarray:
    """Resets some rows now rather than on their next step, and returns all observations."""
    env.state[:, rows] = env.np_random.uniform(-0.05, 0.05, (4, rows.sum()))
    env.steps[rows] = 0
    env.prev_done[rows] = False
    return env.state.T.astype(np.float32)
