"""What all kinds of batch share: the requests, and the arrays that answer them."""

from __future__ import annotations

import abc
import json
from collections.abc import Callable, Sequence
from typing import Any, Protocol

from . import generators, plain_data, protocol
from .actions import Actions
from .masks import USUAL_NAMES, Probe, find_masks
from .outputs import Outputs

Warn = Callable[[str], None]


class Answers(Protocol):
    """What the last request has left, with the flags of each row's episode."""

    terminated: Any
    truncated: Any

    def begin(self) -> None: ...
    def of_reset(self) -> list[Any]: ...
    def of_step(self) -> list[Any]: ...


class AgentArrays:
    """The actions and outputs of one agent in all rows."""

    def __init__(self, job: dict[str, Any], spaces: tuple[Any, Any], probe: Probe, warn: Warn):
        observation_space, action_space = spaces
        size, choice = job["batch"], job["action_mask"]
        self.actions = Actions(action_space, size)
        masks = find_masks(choice, self.actions.leaves, probe, size)
        self.outputs = Outputs(observation_space, masks, size, warn)
        if choice == "auto" and not masks:
            self.outputs.watch_for(USUAL_NAMES)

    def describe(self) -> tuple[dict[str, Any], list[bytes]]:
        """The spaces' leaves, and their bounds."""
        seen, taken = [*self.outputs.leaves, *self.outputs.masks], self.actions.leaves
        described = {
            "observation": [leaf.describe() for leaf in seen],
            "action": [leaf.describe() for leaf in taken],
        }
        return described, [leaf.bounds() for leaf in (*seen, *taken)]


class Batch(abc.ABC):
    # Whether an episode follows from the seed of its own reset.
    seeds_episodes = True
    # One that Tandem has asked for in advance, to be answered next.
    next_request = b""

    size: int
    outputs: Answers

    @abc.abstractmethod
    def describe(self) -> list[Any]:
        """The answer to the job."""

    @abc.abstractmethod
    def reset_rows(self, chosen: memoryview, seeds: Sequence[int]) -> None:
        """Both this and step_rows leave their results in `outputs`."""

    @abc.abstractmethod
    def step_rows(self, chosen: memoryview, actions: memoryview) -> None: ...

    @abc.abstractmethod
    def states(self) -> list[bytes]:
        """One for each row. Raises if the environment has no state calls."""

    @abc.abstractmethod
    def set_state(self, row: int, state: memoryview) -> None: ...

    @abc.abstractmethod
    def first_env(self) -> Any:
        """What renders the first row."""

    def description(self, spaces: dict[str, Any], bounds: list[bytes]) -> list[Any]:
        described = {**spaces, "seeds_episodes": self.seeds_episodes}
        return [protocol.text(json.dumps(described).encode()), *bounds]

    def handlers(self) -> dict[int, Callable[[memoryview], list[Any]]]:
        return {
            protocol.RESET: self.reset,
            protocol.STEP: self.step,
            protocol.STEP_AND_RESET: self.step_and_reset,
            protocol.GET_STATES: self.get_states,
            protocol.SET_STATES: self.set_states,
            protocol.GET_GENERATORS: self.get_generators,
            protocol.SET_GENERATORS: self.set_generators,
        }

    def reset(self, data: memoryview) -> list[Any]:
        self.outputs.begin()
        self.reset_rows(data[: self.size], data[self.size :].cast("I"))
        return self.outputs.of_reset()

    def step(self, data: memoryview) -> list[Any]:
        self.outputs.begin()
        self.step_rows(data[: self.size], data[self.size :])
        return self.outputs.of_step()

    def step_and_reset(self, data: memoryview) -> list[Any]:
        chosen, seeds = data[: self.size], data[self.size : 5 * self.size]
        self.outputs.begin()
        self.step_rows(chosen, data[5 * self.size :])
        answer = self.outputs.of_step()
        if 1 in (ended := (self.outputs.terminated | self.outputs.truncated).tobytes()):
            self.next_request = bytes([protocol.RESET]) + ended + seeds
        return answer

    def get_states(self, _: memoryview) -> list[Any]:
        try:
            return [protocol.text(state) for state in self.states()]
        except Exception:
            # It lacks the calls, or their names mean something else. Seeds and actions still serve.
            return []

    def set_states(self, data: memoryview) -> list[Any]:
        for row, state in enumerate(protocol.texts_in(data)):
            if state:
                self.set_state(row, state)
        return []

    def get_generators(self, _: memoryview) -> list[Any]:
        return [plain_data.encode(generators.get_state())]

    def set_generators(self, data: memoryview) -> list[Any]:
        generators.set_state(plain_data.decode(data))
        return []


class SoloBatch(Batch):
    """Of environments with one agent."""

    outputs: Outputs

    def __init__(self, job: dict[str, Any], spaces: tuple[Any, Any], probe: Probe, warn: Warn):
        self.size, self.player = job["batch"], AgentArrays(job, spaces, probe, warn)
        self.actions, self.outputs = self.player.actions, self.player.outputs

    def describe(self) -> list[Any]:
        return self.description(*self.player.describe())
