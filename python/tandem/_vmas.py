"""VMAS's environments as simulators."""

from __future__ import annotations

from typing import Any

import torch

from ._simulator import Simulator


def converted(space: Any) -> Any:
    """VMAS has the spaces of the old Gym."""
    from gymnasium import spaces

    if hasattr(space, "spaces"):
        return spaces.Dict([(name, converted(part)) for name, part in space.spaces.items()])
    if hasattr(space, "nvec"):
        return spaces.MultiDiscrete(space.nvec)
    if hasattr(space, "n"):
        return spaces.Discrete(int(space.n))
    return spaces.Box(space.low.astype("float32"), space.high.astype("float32"))


class Vmas(Simulator):
    def __init__(self, env: Any) -> None:
        from gymnasium import spaces

        self.env = env
        self.agents = [agent.name for agent in env.agents]
        env.dict_spaces = env.terminated_truncated = True
        observations = env.get_observation_space(self.observation())
        self.single_observation_space, self.single_action_space = (
            spaces.Dict([(agent, converted(each[agent])) for agent in self.agents])
            for each in (observations, env.get_action_space())
        )

    def observation(self) -> Any:
        return self.env.get_from_scenario(
            get_observations=True, get_rewards=False, get_infos=False, get_dones=False
        )[0]

    def seed(self) -> None:
        # All of VMAS's environments in a process share generators of their own.
        self.env.seed(int(torch.randint(1 << 31, ())))

    def reset(self, mask: torch.Tensor) -> Any:
        self.seed()
        if mask.all():
            return self.env.reset()
        for row in mask.nonzero().flatten().tolist():
            self.env.reset_at(row, return_observations=False)
        return self.observation()

    def step(self, action: Any) -> tuple[Any, ...]:
        self.seed()
        return tuple(self.env.step(action))
