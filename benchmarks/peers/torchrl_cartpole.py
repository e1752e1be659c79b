"""CartPole-v1 as one batched TorchRL environment, which is TorchRL's best case."""

import numpy as np
import torch
from tensordict import TensorDict
from torchrl.data import Categorical, Composite, Unbounded
from torchrl.envs import EnvBase

import numpy_cartpole


class _CartPole(EnvBase):
    def __init__(self, envs: int) -> None:
        super().__init__(batch_size=[envs])
        self.observation_spec = Composite(observation=Unbounded((envs, 4)), shape=(envs,))
        self.action_spec = Categorical(2, (envs,))
        self.reward_spec = Unbounded((envs, 1))
        flag = Categorical(2, (envs, 1), dtype=torch.bool)
        flags = {key: flag.clone() for key in ("done", "terminated", "truncated")}
        self.done_spec = Composite(flags, shape=(envs,))

    def _set_seed(self, seed: int) -> None:
        torch.manual_seed(seed)

    def _outcome(self, *tensors: torch.Tensor) -> TensorDict:
        observation, reward, terminated, truncated = tensors
        return TensorDict(
            observation=observation,
            reward=reward,
            done=terminated | truncated,
            terminated=terminated,
            truncated=truncated,
            batch_size=self.batch_size,
        )


class TorchCartPole(_CartPole):
    """With the physics in torch."""

    def __init__(self, envs: int) -> None:
        super().__init__(envs)
        self.age = torch.zeros(envs, 1, dtype=torch.int64)

    def _reset(self, data: TensorDict | None) -> TensorDict:
        mask = None if data is None else data.get("_reset", None)
        self.age = self.age * (0 if mask is None else ~mask)
        state = torch.empty(*self.batch_size, 4).uniform_(-0.05, 0.05)
        return TensorDict(observation=state, batch_size=self.batch_size)

    def _step(self, data: TensorDict) -> TensorDict:
        state = data["observation"]
        _, speed, angle, spin = state.unbind(-1)
        sin, cos = angle.sin(), angle.cos()
        push = (data["action"] * 20.0 - 10.0 + 0.05 * spin * spin * sin) / 1.1
        spin_rate = (9.8 * sin - cos * push) / (2 / 3 - cos * cos / 22)
        speed_rate = push - spin_rate * cos / 22
        state = state + 0.02 * torch.stack((speed, speed_rate, spin, spin_rate), -1)
        self.age += 1
        terminated = (state[:, :1].abs() > 2.4) | (state[:, 2:3].abs() > np.pi / 15)
        return self._outcome(state, torch.ones(*self.batch_size, 1), terminated, self.age >= 500)


class NumpyCartPole(_CartPole):
    """With Gymnasium's batched physics, and none of the conversions of TorchRL's GymWrapper."""

    def __init__(self, envs: int) -> None:
        super().__init__(envs)
        self.physics = numpy_cartpole.make(envs)

    def _reset(self, data: TensorDict | None) -> TensorDict:
        mask = None if data is None else data.get("_reset", None)
        rows = np.ones(self.batch_size, bool) if mask is None else mask.numpy()[:, 0]
        state = torch.from_numpy(numpy_cartpole.restart(self.physics, rows))
        return TensorDict(observation=state, batch_size=self.batch_size)

    def _step(self, data: TensorDict) -> TensorDict:
        observation, *columns, _ = self.physics.step(data["action"].numpy())
        arrays = [observation, *(column[:, None] for column in columns)]
        return self._outcome(*map(torch.from_numpy, arrays))
