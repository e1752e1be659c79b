"""W1 in Stable-Baselines3."""

from typing import Any

import numpy as np
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecEnv

import numpy_cartpole
from workloads import ENVS, EPOCHS, FRAMES, MINIBATCHES, STEPS, frames_per_second


class _CartPole(VecEnv):
    def __init__(self) -> None:
        self.env = numpy_cartpole.make(ENVS)
        super().__init__(ENVS, self.env.single_observation_space, self.env.single_action_space)

    def reset(self) -> np.ndarray:
        return numpy_cartpole.restart(self.env, np.ones(ENVS, bool))

    def step_async(self, actions: np.ndarray) -> None:
        self.actions = actions

    def step_wait(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        observation, reward, terminated, truncated, _ = self.env.step(self.actions)
        done = terminated | truncated
        infos: list[dict[str, Any]] = [{} for _ in range(ENVS)]
        for row in np.flatnonzero(done):
            infos[row]["terminal_observation"] = observation[row].copy()
            infos[row]["TimeLimit.truncated"] = not terminated[row]
        return numpy_cartpole.restart(self.env, done), reward, done, infos

    def get_attr(self, name: str, indices: object = None) -> list[object]:
        return [getattr(self.env, name)] * ENVS

    def env_is_wrapped(self, wrapper_class: type, indices: object = None) -> list[bool]:
        return [False] * ENVS

    def close(self) -> None:
        self.env.close()

    def set_attr(self, *args: object, **kwargs: object) -> None:
        raise NotImplementedError("PPO does not call this")

    env_method = set_attr


def ppo() -> float:
    model = PPO(
        "MlpPolicy",
        _CartPole(),
        n_steps=STEPS,
        batch_size=FRAMES // MINIBATCHES,
        n_epochs=EPOCHS,
        seed=0,
        device="cpu",
    )
    return frames_per_second(lambda: model.learn(FRAMES, reset_num_timesteps=False), FRAMES)
