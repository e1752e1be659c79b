"""A batch with an instance of the environment for each row. They are reset and stepped in turn."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from typing import Any

from . import generators, states
from .batch import Batch, SoloBatch, Warn
from .making import layers_of, make, warnings_about
from .masks import wants_method
from .options import Options
from .protocol import BadValueError
from .vector_results import OneRow

OLD_STEP = (
    "step returned four values, as in Gym before 0.26; it must return observation, reward, "
    "terminated, truncated and info"
)
OLD_RESET = "reset must return an observation and an info dict; Gym before 0.26 left out the second"


def built(make_env: Callable[[], Any], seed: int) -> Any:
    generators.seed(seed)
    env = make_env()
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


class Instances(SoloBatch):
    def __init__(
        self,
        job: dict[str, Any],
        make_env: Callable[[contextlib.ExitStack], Any],
        closing: contextlib.ExitStack,
        warn: Warn,
    ) -> None:
        """`make_env` takes what is to close its result."""
        own = closing.enter_context(contextlib.ExitStack())
        self.envs = [built(lambda: make_env(own), job["seed"])]

        def probe() -> tuple[Any, Any]:
            # A reset may leave its mark on an instance, so that one is not used again.
            return started(self.envs.pop(), job["seed"])

        super().__init__(
            job, (self.envs[0].observation_space, self.envs[0].action_space), probe, warn
        )
        if not self.envs:
            own.close()
        for row in range(len(self.envs), self.size):
            self.envs.append(built(lambda: make_env(closing), (job["seed"] + row) % 2**32))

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

    def first_env(self) -> Any:
        first = self.envs[0]
        return first.env if isinstance(first, OneRow) else first

    def states(self) -> list[bytes]:
        return [states.get_state(env) for env in self.envs]

    def set_state(self, row: int, state: memoryview) -> None:
        states.set_state(self.envs[row], state)


def single_batch(job: dict[str, Any], closing: contextlib.ExitStack, warn: Warn) -> Batch:
    options, finds_masks = Options(job), wants_method(job)
    batch = Instances(
        job, lambda stack: make(job, options.keywords(), finds_masks, stack), closing, warn
    )
    for warning in warnings_about(batch.envs[0], finds_masks):
        warn(warning)
    return batch
