"""A batch with a PettingZoo environment for each row."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import generators, plain_data
from .batch import AgentArrays, Batch, Warn
from .games import Game, Step, make_game
from .info import InfoLog
from .masks import Probe
from .observation import Observation
from .options import Options
from .protocol import BadValueError
from .spaces import leaves_of


class Seat(AgentArrays):
    """One of the possible agents."""

    def __init__(
        self, job: dict[str, Any], game: Game, agent: Any, probe: Probe, warn: Warn
    ) -> None:
        spaces = game.env.observation_space(agent), game.env.action_space(agent)
        super().__init__(job, spaces, probe, warn)
        self.agent, self.name = agent, str(agent)
        self.acts = np.zeros(job["batch"], bool)
        self.blank = [leaf.rows[0].copy() for leaf in self.outputs.leaves]

    def store(self, row: int, step: Step, log: InfoLog) -> None:
        agent, outputs = self.agent, self.outputs
        acts = self.acts[row] = agent in step.acting
        seen, info = step.seen.get(agent), step.infos.get(agent)
        terminated, truncated = step.terminated.get(agent), step.truncated.get(agent)
        if seen is None and acts:
            raise BadValueError("it is to act, but has no observation")
        for leaf, blank in zip(outputs.leaves, self.blank, strict=True):
            if seen is None:
                leaf.rows[row] = blank
            else:
                leaf.store(row, seen)
        outputs.store_outcome(row, step.rewards.get(agent, 0.0), bool(terminated), bool(truncated))
        for mask in outputs.masks:
            if acts or (truncated and seen is not None):
                mask.store(row, seen, info, ended=not acts)
            if not (acts or (truncated and seen is not None and mask.rows[row].any())):
                mask.rows[row] = 1
        if isinstance(info, dict):
            log.add(row, info, f"{self.name}/")
            outputs.warn_of_masks(info)


class Results:
    """What a batch of games answers with."""

    def __init__(self, seats: list[Seat], state: list[Observation], size: int) -> None:
        self.seats, self.state = seats, state
        self.terminated, self.truncated = np.zeros(size, bool), np.zeros(size, bool)
        self.info = InfoLog()
        self.known = {seat.agent for seat in seats}

    def store(self, row: int, game: Game, step: Step) -> None:
        if strangers := [agent for agent in step.acting if agent not in self.known]:
            raise BadValueError(f"the agent {strangers[0]} is not among possible_agents")
        for seat in self.seats:
            try:
                seat.store(row, step, self.info)
            except BadValueError as error:
                raise BadValueError(f"{seat.name}: {error}") from None
        cut = any(step.truncated.values())
        self.terminated[row] = not step.acting and not cut
        self.truncated[row] = not step.acting and cut
        if self.state:
            state = game.env.state()
            for leaf in self.state:
                leaf.store(row, state)

    def begin(self) -> None:
        for seat in self.seats:
            seat.outputs.begin()
        self.info.take()

    def observations(self) -> list[Any]:
        own = [part for seat in self.seats for part in (*seat.outputs.observations(), seat.acts)]
        return own + [leaf.checked() for leaf in self.state]

    def of_reset(self) -> list[Any]:
        return [*self.observations(), self.info.take()]

    def of_step(self) -> list[Any]:
        outcomes = [
            part
            for own in (seat.outputs for seat in self.seats)
            for part in (own.rewards, own.terminated | own.truncated, own.terminated, own.truncated)
        ]
        return [*self.observations(), *outcomes, self.terminated, self.truncated, self.info.take()]


def started(game: Game, seed: int) -> Step:
    generators.seed(seed)
    step = game.reset(seed)
    if not step.acting:
        raise BadValueError("after a reset, no agent is to act")
    return step


def state_of(game: Game, size: int, warn: Warn) -> list[Observation]:
    """The leaves of any global state. The game must have been reset."""
    space = getattr(game.env, "state_space", None)
    try:
        if space is None or game.env.state() is None:
            return []
    except NotImplementedError:
        return []
    return [Observation(leaf, size, warn) for leaf in leaves_of(space, ["state"])]


class Games(Batch):
    outputs: Results

    def __init__(
        self,
        job: dict[str, Any],
        make: Callable[[contextlib.ExitStack, int], Game],
        closing: contextlib.ExitStack,
        warn: Warn,
    ) -> None:
        self.size, seed = job["batch"], job["seed"]
        # A reset may leave its mark on an instance, so this one is not used again.
        with contextlib.ExitStack() as own:
            sample = make(own, seed)
            first = started(sample, seed)
            seats = [
                Seat(job, sample, agent, example_for(sample, agent, first), warn)
                for agent in sample.env.possible_agents
            ]
            state = state_of(sample, self.size, warn) if job["state"] else []
        self.outputs = Results(seats, state, self.size)
        self.games = [make(closing, (seed + row) % 2**32) for row in range(self.size)]

    def describe(self) -> list[Any]:
        agents, bounds = [], []
        for seat in self.outputs.seats:
            described, own = seat.describe()
            agents.append({"name": seat.name, **described})
            bounds += own
        state = self.outputs.state
        spaces = {
            "agents": agents,
            "observation": [leaf.describe() for leaf in state],
            "action": [],
        }
        return self.description(spaces, bounds + [leaf.bounds() for leaf in state])

    def reset_rows(self, chosen: memoryview, seeds: Sequence[int]) -> None:
        for row, game in enumerate(self.games):
            if chosen[row]:
                self.outputs.store(row, game, started(game, seeds[row]))

    def step_rows(self, chosen: memoryview, actions: memoryview) -> None:
        seats = self.outputs.seats
        table = np.frombuffer(actions, np.uint8).reshape(self.size, -1)
        ends = np.cumsum([seat.actions.row.itemsize for seat in seats])
        columns = [
            seat.actions.by_row(memoryview(part.tobytes()))
            for seat, part in zip(seats, np.split(table, ends[:-1], axis=1), strict=True)
        ]
        for row, game in enumerate(self.games):
            if chosen[row]:
                moves = {
                    seat.agent: own[row]
                    for seat, own in zip(seats, columns, strict=True)
                    if seat.acts[row]
                }
                self.outputs.store(row, game, game.step(moves))

    def first_env(self) -> Any:
        return self.games[0].env

    def states(self) -> list[bytes]:
        seats = self.outputs.seats
        if not hasattr(self.games[0].env.unwrapped, "set_state"):
            raise AttributeError("set_state")
        return [
            plain_data.encode((game.env.unwrapped.get_state(), [bool(s.acts[row]) for s in seats]))
            for row, game in enumerate(self.games)
        ]

    def set_state(self, row: int, state: memoryview) -> None:
        own, acts = plain_data.decode(state)
        self.games[row].env.unwrapped.set_state(own)
        for seat, flag in zip(self.outputs.seats, acts, strict=True):
            seat.acts[row] = flag


def example_for(game: Game, agent: Any, first: Step) -> Probe:
    """Gives an observation and an info in which to look for the agent's mask.

    One that has yet to arrive, or to have its turn, borrows those of another with its spaces.
    """
    env = game.env
    alike = [
        other
        for other in first.acting
        if env.observation_space(other) == env.observation_space(agent)
        and env.action_space(other) == env.action_space(agent)
    ]
    source = agent if agent in first.acting or not alike else alike[0]
    seen = first.seen.get(source)
    return lambda: (
        env.observation_space(agent).sample() if seen is None else seen,
        first.infos.get(source),
    )


def agents_batch(job: dict[str, Any], closing: contextlib.ExitStack, warn: Warn) -> Batch:
    options = Options(job)

    def make(stack: contextlib.ExitStack, seed: int) -> Game:
        generators.seed(seed)
        return make_game(job, options.keywords(), stack)

    return Games(job, make, closing, warn)
