"""Some instances of one environment, which are reset and stepped in turn."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Callable
from typing import Any

from . import generators, plain_data, protocol, states
from .actions import Actions
from .making import layers_of, make, warnings_about
from .options import keywords
from .outputs import Outputs
from .protocol import BadValueError

OLD_STEP = (
    "step returned four values, as in Gym before 0.26; it must return observation, reward, "
    "terminated, truncated and info"
)
OLD_RESET = "reset must return an observation and an info dict; Gym before 0.26 left out the second"


class Batch:
    def __init__(
        self, job: dict[str, Any], closing: contextlib.ExitStack, warn: Callable[[str], None]
    ) -> None:
        self.size = job["batch"]
        self.envs = []
        for row in range(self.size):
            seed = (job["seed"] + row) % 2**32
            generators.seed(seed)
            env = make(job["id"], keywords(job["args"]), closing)
            for layer in layers_of(env):
                # A wrapper may draw random actions from it.
                if hasattr(layer, "action_space"):
                    layer.action_space.seed(seed)
            self.envs.append(env)
        first = self.envs[0]
        for warning in warnings_about(first):
            warn(warning)
        self.outputs = Outputs(first.observation_space, self.size, warn)
        self.actions = Actions(first.action_space, self.size)
        self.has_states = states.has_calls(first)

    def describe(self) -> list[Any]:
        seen, taken = self.outputs.leaves, self.actions.leaves
        described = {
            "observation": [leaf.describe() for leaf in seen],
            "action": [leaf.describe() for leaf in taken],
        }
        bounds = [leaf.bounds() for leaf in (*seen, *taken)]
        return [protocol.text(json.dumps(described).encode()), *bounds]

    def handlers(self) -> dict[int, Callable[[memoryview], list[Any]]]:
        return {
            protocol.RESET: self.reset,
            protocol.STEP: self.step,
            protocol.GET_STATES: self.get_states,
            protocol.SET_STATES: self.set_states,
            protocol.GET_GENERATORS: self.get_generators,
            protocol.SET_GENERATORS: self.set_generators,
        }

    def reset(self, data: memoryview) -> list[Any]:
        seeds = data[self.size :].cast("I")
        for row, env in enumerate(self.envs):
            if data[row]:
                generators.seed(seeds[row])
                result = env.reset(seed=seeds[row])
                if not isinstance(result, (tuple, list)) or len(result) != 2:
                    raise BadValueError(OLD_RESET)
                self.outputs.store(row, result[0], 0.0, False, False)
        return self.outputs.of_reset()

    def step(self, data: memoryview) -> list[Any]:
        actions = self.actions.read(data[self.size :])
        store = self.outputs.store
        self.outputs.rewards.fill(0)
        for row, env in enumerate(self.envs):
            if data[row]:
                try:
                    seen, reward, terminated, truncated, _ = env.step(actions[row])
                except ValueError as error:
                    # Here, or in whichever wrapper unpacks the values first.
                    if "(expected 5, got 4)" in str(error):
                        raise ValueError(OLD_STEP) from error
                    raise
                store(row, seen, reward, terminated, truncated)
        return self.outputs.of_step()

    def get_states(self, _: memoryview) -> list[Any]:
        if self.has_states:
            try:
                return [protocol.text(states.get_state(env)) for env in self.envs]
            except Exception:
                # Those names may mean something else. Seeds and actions still serve.
                self.has_states = False
        return []

    def set_states(self, data: memoryview) -> list[Any]:
        for row, state in enumerate(protocol.texts_in(data)):
            if state:
                states.set_state(self.envs[row], state)
        return []

    def get_generators(self, _: memoryview) -> list[Any]:
        return [plain_data.encode(generators.get_state())]

    def set_generators(self, data: memoryview) -> list[Any]:
        generators.set_state(plain_data.decode(data))
        return []
