"""A batch with an instance of the environment for each row. They are reset and stepped in turn."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from . import generators, states
from .batch import Batch, Warn
from .making import layers_of, warnings_about
from .protocol import BadValueError

OLD_STEP = (
    "step returned four values, as in Gym before 0.26; it must return observation, reward, "
    "terminated, truncated and info"
)
OLD_RESET = "reset must return an observation and an info dict; Gym before 0.26 left out the second"


def built(make: Callable[[], Any], seed: int) -> Any:
    generators.seed(seed)
    env = make()
    for layer in layers_of(env):
        # A wrapper may draw random actions from it.
        if hasattr(layer, "action_space"):
            layer.action_space.seed(seed)
    return env


def started(env: Any, seed: int) -> tuple[Any, Any]:
    generators.seed(seed)
    result = env.reset(seed=seed)
    if not isinstance(result, (tuple, list)) or len(result) != 2:
        raise BadValueError(OLD_RESET)
    return result[0], result[1]


class Instances(Batch):
    def __init__(self, job: dict[str, Any], make: Callable[[], Any], warn: Warn) -> None:
        self.envs = [built(make, (job["seed"] + row) % 2**32) for row in range(job["batch"])]
        first = self.envs[0]
        for warning in warnings_about(first):
            warn(warning)
        spaces = first.observation_space, first.action_space
        super().__init__(job, spaces, lambda: started(first, job["seed"]), warn)

    def reset_rows(self, chosen: memoryview, seeds: Sequence[int]) -> None:
        for row, wanted in enumerate(chosen):
            if wanted:
                self.outputs.store_start(row, *started(self.envs[row], seeds[row]))

    def step_rows(self, chosen: memoryview, actions: memoryview) -> None:
        store = self.outputs.store
        for row, action in enumerate(self.actions.by_row(actions)):
            if chosen[row]:
                try:
                    seen, reward, terminated, truncated, info = self.envs[row].step(action)
                except ValueError as error:
                    # Here, or in whichever wrapper unpacks the values first.
                    if "(expected 5, got 4)" in str(error):
                        raise ValueError(OLD_STEP) from error
                    raise
                store(row, seen, reward, terminated, truncated, info)

    def states(self) -> list[bytes]:
        return [states.get_state(env) for env in self.envs]

    def set_state(self, row: int, state: memoryview) -> None:
        states.set_state(self.envs[row], state)
