"""Advantage actor-critic in Python. Actors, several learners and checkpoints work as for PPO."""

from collections.abc import Mapping
from typing import Any

import torch
from tensordict import TensorDict

import tandem


class A2C(tandem.Algorithm):
    def __init__(self, learner: tandem.Learner) -> None:
        super().__init__(learner)
        self.gamma = learner.option("a2c.gamma", 0.99)
        rate = learner.option("a2c.lr", 0.002)
        self.optimizer = torch.optim.Adam(learner.model.parameters(), lr=rate)

    def update(self, rollout: TensorDict) -> Mapping[str, torch.Tensor]:
        targets = self.learner.model.gae(rollout, gamma=self.gamma)
        advantage = targets["advantage"].squeeze(-1)
        advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
        now = self.learner.model.evaluate_actions(rollout)
        actor = -(now["action_log_prob"] * advantage).mean()
        critic = (now["state_value"] - targets["value_target"]).square().mean()

        self.optimizer.zero_grad()
        (actor + critic).backward()
        self.learner.average_gradients()
        self.optimizer.step()
        return {"loss_critic": critic, "entropy": now["entropy"].mean()}

    def state_dict(self) -> Mapping[str, Any]:
        return dict(self.optimizer.state_dict())

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self.optimizer.load_state_dict(state)


if __name__ == "__main__":
    tandem.register_algorithm("a2c", A2C)
    config = {
        "algorithm": "a2c",
        "total_frames": 200_000,
        "env": {"id": "CartPole-v1", "envs_per_shard": 4},
        "unroll_length": 16,
        "a2c": {"gamma": 0.98},
    }
    print("score", tandem.train(config).summary["eval_return_mean"])
