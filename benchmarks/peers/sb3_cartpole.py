"""CartPole-v1 as one batched Stable-Baselines3 environment, which is its best case."""

from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import VecEnv

import numpy_cartpole


class CartPole(VecEnv):
    def __init__(self, envs: int, seed: int) -> None:
        self.env = numpy_cartpole.make(envs, seed)
        super().__init__(envs, self.env.single_observation_space, self.env.single_action_space)

    def reset(self) -> np.ndarray:
        return numpy_cartpole.restart(self.env, np.ones(self.num_envs, bool))

    def step_async(self, actions: np.ndarray) -> None:
        self.actions = actions

    def step_wait(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        observation, reward, terminated, truncated, _ = self.env.step(self.actions)
        done = terminated | truncated
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for row in np.flatnonzero(done):
            infos[row]["terminal_observation"] = observation[row].copy()
            infos[row]["TimeLimit.truncated"] = not terminated[row]
        return numpy_cartpole.restart(self.env, done), reward, done, infos

    def get_attr(self, name: str, indices: object = None) -> list[object]:
        return [getattr(self.env, name)] * self.num_envs

    def env_is_wrapped(self, wrapper_class: type, indices: object = None) -> list[bool]:
        return [False] * self.num_envs

    def close(self) -> None:
        self.env.close()

    def set_attr(self, *args: object, **kwargs: object) -> None:
        raise NotImplementedError("PPO does not call this")

    env_method = set_attr
