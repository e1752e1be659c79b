"""Batched simulators, and an algorithm, as users write them."""

import torch
from gymnasium import spaces

import tandem


class Walk(tandem.Simulator):
    """Random steps, with a mask that forbids the last action."""

    single_observation_space = spaces.Dict(
        {"at": spaces.Box(-99, 99, (2,)), "action_mask": spaces.Box(0, 1, (3,), bool)}
    )
    single_action_space = spaces.Discrete(3)
    open_ones = 0

    def __init__(self, num_envs, device, resets_every_step=False):
        self.at = torch.zeros(num_envs, 2, dtype=torch.float64, device=device)
        self.resets_every_step = resets_every_step
        Walk.open_ones += 1

    def shown(self):
        allowed = torch.tensor([True, True, False]).expand(len(self.at), 3)
        return {"at": self.at, "action_mask": allowed}

    def reset(self, mask):
        self.at[mask] = torch.randn_like(self.at)[mask]
        return self.shown()

    def step(self, action):
        assert action.max() < 2
        self.at += torch.randn_like(self.at) + action[:, None] - 0.5
        action.fill_(7)
        far = self.at.norm(dim=1) > 3
        info = {"where": {"far": far}, "name": "ignored"}
        return self.shown(), self.at[:, 0], far, torch.zeros_like(far), info

    def get_state(self):
        return {"inner": {"at": self.at}}

    def set_state(self, state):
        self.at = state["inner"]["at"]

    def close(self):
        Walk.open_ones -= 1


class Reinforce(tandem.Algorithm):
    def __init__(self, learner):
        super().__init__(learner)
        self.averages = learner.option("reinforce.averages", True)
        self.optimizer = torch.optim.Adam(
            learner.model.parameters(), 0.01 + torch.rand(()).item() / 100
        )
        self.updates = 0

    def update(self, rollout):
        some = rollout[:, torch.randperm(rollout.shape[1])[:4]].reshape(-1)
        scores = self.learner.model.evaluate_actions(some)
        loss = (scores["state_value"] - 1).square().mean() - scores["action_log_prob"].mean()
        self.optimizer.zero_grad()
        loss.backward()
        if self.averages:
            self.learner.average_gradients()
        self.optimizer.step()
        self.updates += 1
        return {"updates": self.updates, "rank": self.learner.rank, "seen": self.learner.frames}

    def state_dict(self):
        return {"optimizer": self.optimizer.state_dict(), "updates": self.updates}

    def load_state_dict(self, state):
        self.optimizer.load_state_dict(state["optimizer"])
        self.updates = state["updates"]


class Pair(tandem.Simulator):
    """Each is paid for naming a bit. Of the two steps, "late" acts only in the second."""

    agents = ("early", "late")
    single_observation_space = spaces.Dict(
        {
            "early": spaces.Box(0, 1, (1,)),
            "late": spaces.Dict(
                {"bit": spaces.Box(0, 1, (1,)), "acts": spaces.Box(0, 1, (), bool)}
            ),
            "state": spaces.Box(0, 2, (1,)),
        }
    )
    single_action_space = spaces.Dict({"early": spaces.Discrete(2), "late": spaces.Discrete(3)})

    def __init__(self, num_envs, device):
        self.bit, self.t = torch.zeros(2, num_envs, device=device)

    def shown(self):
        return {"early": self.bit, "late": {"bit": self.bit, "acts": self.t == 1}, "state": self.t}

    def reset(self, mask):
        self.bit = torch.where(mask, torch.rand_like(self.bit).round(), self.bit)
        self.t = self.t * ~mask
        return self.shown()

    def step(self, action):
        late = (action["late"] == self.bit + 1) & (self.t == 1)
        reward = {"early": action["early"] == self.bit, "late": late}
        self.t = self.t + 1
        return self.shown(), reward, self.t == 2, torch.zeros_like(late)

    def get_state(self):
        return {"bit": self.bit, "t": self.t}

    def set_state(self, state):
        self.bit, self.t = state["bit"], state["t"]
