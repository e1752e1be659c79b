"""A batch that is one vector environment.

Tandem resets each row as its episode ends, so the environment's own reset in the next step never
happens. All rows step together: one that Tandem leaves out is idle, takes some legal action, and is
reset before it is used again.
"""

from __future__ import annotations

import contextlib
import copy
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import generators, states
from .batch import Batch, SoloBatch, Warn
from .instances import Instances, built, started
from .masks import wants_method
from .options import Options
from .spaces import assemble
from .vector_making import make_vector, warnings_about_vector
from .vector_resets import options_for, takes_a_seed_for_each_row, takes_reset_mask
from .vector_results import (
    OneRow,
    final_observation,
    infos_by_row,
    resets_in_the_same_step,
    row_of,
    small,
)

SPLIT = (
    "it cannot reset single rows, and a reset in the next step would be a step that never "
    "happened, so each row gets an instance of its own, which is slow; support "
    'options["reset_mask"] in it and its wrappers, or reset in the same step'
)


class Vector(SoloBatch):
    def __init__(
        self,
        job: dict[str, Any],
        sample: Any,
        has_reset_mask: bool,
        make_one: Callable[[], Any],
        warn: Warn,
    ) -> None:
        """It tries `sample` out, and must then be given `env`, which no reset has touched."""
        self.env: Any = None
        self.has_reset_mask, self.make_one = has_reset_mask, make_one
        self.space = sample.single_observation_space
        self.seeds_episodes = has_reset_mask and takes_a_seed_for_each_row(sample)

        def probe() -> tuple[Any, Any]:
            seen, info = sample.reset()
            return row_of(self.space, seen, 0), infos_by_row(info, sample.num_envs)[0]

        super().__init__(job, (self.space, sample.single_action_space), probe, warn)
        self.never_reset = True
        # As the environment has them, which in an idle row differs from what Tandem has seen.
        self.masks = copy.deepcopy(self.outputs.masks)
        self.over = np.zeros(self.size, bool)
        # By row: the observation and info with which the environment has begun an episode itself.
        self.begun: dict[int, tuple[Any, Any]] = {}
        # Without reset_mask, a row that must restart in mid-episode moves to one of these.
        self.spares: dict[int, Any] = {}
        self.moved = np.zeros(self.size, bool)

    def restart(self, chosen: Any, seeds: Sequence[int]) -> dict[int, tuple[Any, Any]]:
        """Resets these rows of the environment, and gives the observation and info of each."""
        whole = self.never_reset or chosen.all()
        self.never_reset = False
        rows = np.flatnonzero(chosen | whole).tolist()
        generators.seed(seeds[rows[0]])
        seed = list(seeds) if self.seeds_episodes else small(seeds[0]) if whole else None
        seen, info = self.env.reset(
            seed=seed, options=None if whole else options_for(self.env, chosen)
        )
        # EnvPool gives only the rows that it has reset.
        count = self.outputs.rows_in(seen)
        infos = infos_by_row(info, count)
        places = rows if count == self.size else range(len(rows))
        starts = {rows[i]: (row_of(self.space, seen, at), infos[at]) for i, at in enumerate(places)}
        for row, start in starts.items():
            self.begun.pop(row, None)
            for mask in self.masks:
                mask.store(row, *start, ended=False)
        self.over[rows] = False
        return {row: start for row, start in starts.items() if chosen[row]}

    def reset_rows(self, chosen: memoryview, seeds: Sequence[int]) -> None:
        wanted = np.array(chosen, bool)
        if wanted.all():
            self.moved[:] = False
        elif not self.seeds_episodes:
            for row in [row for row in self.begun if wanted[row] and not self.moved[row]]:
                seen, info = self.begun.pop(row)
                self.outputs.store_start(row, seen, info)
                wanted[row] = False
        if wanted.all() or (self.has_reset_mask and wanted.any()):
            for row, start in self.restart(wanted, seeds).items():
                self.outputs.store_start(row, *start)
            return
        for row in np.flatnonzero(wanted).tolist():
            if row not in self.spares:
                self.spares[row] = built(self.make_one, seeds[row])
            self.moved[row] = True
            self.outputs.store_start(row, *started(self.spares[row], seeds[row]))

    def step_rows(self, chosen: memoryview, actions: memoryview) -> None:
        wanted = np.array(chosen, bool)
        if (together := wanted & ~self.moved).any():
            self.step_together(together, self.actions.columns(actions))
        if self.moved.any():
            by_row = self.actions.by_row(actions)
            for row in np.flatnonzero(wanted & self.moved).tolist():
                self.outputs.store(row, *self.spares[row].step(by_row[row]))

    def prepare_idle(self, idle: Any, columns: list[Any]) -> None:
        if self.over.any():
            state = generators.get_state()  # An idle row must not disturb the others.
            self.restart(self.over, range(self.size))
            generators.set_state(state)
        for mask in self.masks:
            column = columns[[leaf.key for leaf in self.actions.leaves].index(mask.action.key)]
            for row in np.flatnonzero(idle):
                column[row] = mask.first_legal(row) + mask.action.start

    def step_together(self, active: Any, columns: list[Any]) -> None:
        if not active.all():
            self.prepare_idle(~active, columns)
        seen, rewards, terminated, truncated, info = self.env.step(
            assemble(self.actions.space, iter(columns))
        )
        self.outputs.store_together(active, seen, rewards, terminated, truncated)
        ended = np.logical_or(terminated, truncated).reshape(self.size)
        self.begun.clear()
        infos = infos_by_row(info, self.size) if info or self.masks or ended.any() else []
        for row in range(self.size) if info or self.masks else np.flatnonzero(ended).tolist():
            own = row_of(self.space, seen, row) if self.masks or ended[row] else None
            for mask in self.masks:
                mask.store(row, own, infos[row], ended[row])
            final = final_observation(self.env, info, row) if ended[row] else None
            self.over[row] = ended[row] and final is None
            if active[row] and final is None:
                self.outputs.store_info(row, own, infos[row])
            elif active[row]:
                self.store_end(row, final, own, infos[row])

    def store_end(self, row: int, final: Any, first: Any, info: dict[Any, Any]) -> None:
        """For a row that the environment has reset in the same step."""
        last_info = info.pop("final_info", None)
        if last_info is None:
            # Then the numbers are taken for the step's, and the mask for the new episode's.
            names = {mask.path[0] for mask in self.masks}
            last_info = {name: info.pop(name) for name in info.keys() - names}
        for leaf in self.outputs.leaves:
            leaf.store(row, final)
        self.outputs.store_info(row, final, last_info)
        self.begun[row] = first, info

    def first_env(self) -> Any:
        return self.env

    def states(self) -> list[bytes]:
        if self.moved.any():
            return []
        return [states.get_state(self.env), *[b"in row 0"] * (self.size - 1)]

    def set_state(self, row: int, state: memoryview) -> None:
        if row == 0:
            states.set_state(self.env, state)


def vector_batch(job: dict[str, Any], closing: contextlib.ExitStack, warn: Warn) -> Batch:
    options, finds_masks = Options(job), wants_method(job)

    def make(size: int, stack: contextlib.ExitStack) -> Any:
        env = make_vector(job, options.keywords(), size, finds_masks, stack)
        for warning in warnings_about_vector(env, finds_masks):
            warn(warning)
        return env

    def make_one(stack: contextlib.ExitStack = closing) -> OneRow:
        return OneRow(make(1, stack))

    if job["batch"] == 1 or job["split_vector"]:
        return Instances(job, make_one, closing, warn)
    with contextlib.ExitStack() as own:
        sample = built(lambda: make(2, own), job["seed"])
        has_reset_mask = takes_reset_mask(sample)
        together = has_reset_mask or resets_in_the_same_step(sample)
        batch = Vector(job, sample, has_reset_mask, make_one, warn) if together else None
    if batch is None:
        warn(SPLIT)
        return Instances(job, make_one, closing, warn)
    batch.env = built(lambda: make(job["batch"], closing), job["seed"])
    return batch
