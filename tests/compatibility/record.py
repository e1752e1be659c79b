"""Trains the runs of record.sh that need Python, into python/."""

import torch

import tandem

SMALL = {
    "total_frames": 256,
    "decay_frames": 1024,
    "unroll_length": 16,
    "env": {"shards": 2, "envs_per_shard": 2},
    "model": {"hidden": [8]},
    "actors": {"count": 0},
    "eval": {"episodes": 2},
    "checkpoint": {"keep": 1},
}


class Reinforce(tandem.Algorithm):
    def __init__(self, learner):
        super().__init__(learner)
        self.optimizer = torch.optim.Adam(learner.model.parameters())

    def update(self, rollout):
        advantage = self.learner.model.gae(rollout)["advantage"].squeeze(-1)
        log_prob = self.learner.model.evaluate_actions(rollout)["action_log_prob"]
        self.optimizer.zero_grad()
        (-log_prob * advantage).mean().backward()
        self.optimizer.step()
        return {}

    def state_dict(self):
        return self.optimizer.state_dict()

    def load_state_dict(self, state):
        self.optimizer.load_state_dict(state)


def linear(specs, hidden):
    return torch.nn.Linear(4, 2), torch.nn.Linear(4, 1)


tandem.train(
    SMALL, "python/gym", env="gym:CartPole-v1", model={"recurrent": "gru", "recurrent_size": 4}
)
tandem.export("python/gym", "python/onnx", onnx=True)
tandem.train(SMALL, "python/pettingzoo", env="pettingzoo:mpe2.simple_tag_v4:parallel_env")
tandem.register_algorithm("reinforce", Reinforce)
tandem.train(SMALL, "python/pickled", env="CartPole-v1", model=linear, algorithm="reinforce")
