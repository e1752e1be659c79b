"""PettingZoo environments, as users write them."""

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv, ParallelEnv


class Relay(ParallelEnv):
    """runner_0 has steps 0 to 2, and runner_1 steps 2 to 4. Step t pays t + 1."""

    metadata = {"name": "relay"}  # noqa: RUF012
    possible_agents = ("runner_0", "runner_1")
    state_space = spaces.Box(0, 99, (1,))

    def __init__(self, stranger=False):
        self.stranger = stranger

    def observation_space(self, agent):
        return spaces.Box(0, 9, (1,))

    def action_space(self, agent):
        return spaces.Discrete(3)

    def shown(self, agents):
        seen = {agent: np.float32([self.t]) for agent in agents}
        mask = np.int8([self.t % 2, 1 - self.t % 2, 0])
        return seen, {agent: {"action_mask": mask, "lap": self.t} for agent in agents}

    def state(self):
        return np.float32([10 * self.t])

    def reset(self, seed=None, options=None):
        self.t, self.agents = 0, ["runner_0"]
        return self.shown(self.agents)

    def step(self, actions):
        assert actions == dict.fromkeys(self.agents, 1 - self.t % 2)
        self.t += 1
        rewards = dict.fromkeys(self.agents, self.t)
        there = self.agents + ["runner_9" if self.stranger else "runner_1"] * (self.t == 2)
        terminated = {agent: agent == "runner_0" and self.t == 3 for agent in there}
        truncated = dict.fromkeys(there, self.t == 5)
        self.agents = [agent for agent in there if not (terminated[agent] or truncated[agent])]
        seen, infos = self.shown(there)
        return seen, rewards, terminated, truncated, infos


class SavedRelay(Relay):
    def get_state(self):
        return [self.t, self.agents]

    def set_state(self, state):
        self.t, self.agents = state


class Knockout(AECEnv):
    """Three take turns. A move pays the next one 1, and b is out after the second move of five."""

    metadata = {"name": "knockout"}  # noqa: RUF012
    possible_agents = ("a", "b", "c")

    def observation_space(self, agent):
        return spaces.Discrete(6)

    def action_space(self, agent):
        return spaces.Discrete(2)

    def observe(self, agent):
        return self.moves

    def reset(self, seed=None, options=None):
        self.moves, self.agents, self.agent_selection = 0, list(self.possible_agents), "a"
        self.rewards, self._cumulative_rewards, self.terminations, self.truncations = (
            dict.fromkeys(self.agents, 0) for _ in range(4)
        )
        self.infos = {agent: {} for agent in self.agents}

    def step(self, action):
        if self.terminations[self.agent_selection]:
            return self._was_dead_step(action)
        self.moves += 1
        self.agent_selection = "abcaca"[self.moves]
        self.rewards = {agent: int(agent == self.agent_selection) for agent in self.agents}
        for agent in self.agents:
            self.terminations[agent] = self.moves == (2 if agent == "b" else 5)
        return self._deads_step_first()
