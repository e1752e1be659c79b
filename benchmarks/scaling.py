"""Measures how time and memory grow with a run's sizes, and prints a Markdown table.

"Net MB" is the peak beyond that of the same run at a tiny size, which is nearly all code and
libraries. "Bytes per frame" spreads it over the frames that are held: an update's, or the replay
buffer's. That buffer is filled first, and only the updates after that are timed.
"""

import argparse
import statistics
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from driver import machine, process, programs
from driver.table import markdown, number

_FACTORS = (1, 10, 100)
_TIMED_UPDATES = 4
# Runs of one size differ by nearly this much, so a smaller growth says nothing.
_NOISE_MB = 2
_COLUMNS = [
    "Size",
    "Value",
    "ms per update",
    "Times the first",
    "µs per frame",
    "Peak MB",
    "Net MB",
    "Bytes per frame",
]


@dataclass(frozen=True)
class Run:
    config: str
    shards: int
    envs: int
    unroll: int
    untimed_updates: int = 1  # The first one also allocates.
    overrides: tuple[str, ...] = ()


class Size(NamedTuple):
    run: Callable[[int], Run]
    tiny: int
    first: int
    frames_each: int  # How many more frames are held for one more of it.


class Cost(NamedTuple):
    update_ms: float
    frame_us: float
    peak_mb: float


def _replay(capacity: int) -> Run:
    envs, unroll = 100, 10
    overrides = (
        f"replay.capacity={capacity}",
        f"replay.warmup_frames={capacity}",
        "replay.steps_per_frame=0.25",
    )
    return Run("bench/w5", 1, envs, unroll, capacity // (envs * unroll) + 1, overrides)


_SIZES = {
    "envs": Size(lambda envs: Run("bench/w1", 1, envs, 128), tiny=4, first=64, frames_each=128),
    "unroll_length": Size(
        lambda unroll: Run("bench/w1", 1, 64, unroll), tiny=1, first=128, frames_each=64
    ),
    "replay.capacity": Size(_replay, tiny=1000, first=100_000, frames_each=1),
}


def _once(built: programs.Programs, run: Run) -> Cost:
    frames = run.envs * run.unroll
    overrides = [
        "actors.count=0",
        "eval.episodes=1",
        "log.every_updates=1",
        f"env.shards={run.shards}",
        f"env.envs_per_shard={run.envs // run.shards}",
        f"unroll_length={run.unroll}",
        f"total_frames={frames * (run.untimed_updates + _TIMED_UPDATES)}",
        *run.overrides,
    ]
    training = built.train(run.config, overrides)
    before, last = training.metrics[-1 - _TIMED_UPDATES], training.metrics[-1]
    seconds = (last["wall_s"] - before["wall_s"]) / _TIMED_UPDATES
    return Cost(1e3 * seconds, 1e6 * seconds / frames, training.peak_mb)


def _cost(built: programs.Programs, run: Run, repeats: int) -> Cost:
    costs = [_once(built, run) for _ in range(repeats)]
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def _rows(built: programs.Programs, name: str, repeats: int) -> Iterator[list[str]]:
    size = _SIZES[name]
    fixed_mb = _cost(built, size.run(size.tiny), repeats).peak_mb
    first = None
    for factor in _FACTORS:
        value = factor * size.first
        print(f"{name}: {value:,}", file=sys.stderr)
        cost = _cost(built, size.run(value), repeats)
        first = first or cost
        net_mb, frames = cost.peak_mb - fixed_mb, (value - size.tiny) * size.frames_each
        memory = [number(net_mb), number(1e6 * net_mb / frames)]
        yield [
            name,
            f"{value:,}",
            number(cost.update_ms),
            number(cost.update_ms / first.update_ms),
            number(cost.frame_us),
            f"{cost.peak_mb:,.0f}",
            *(memory if net_mb >= _NOISE_MB else [f"under {_NOISE_MB}", ""]),
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=_SIZES, default=list(_SIZES))
    args, built = programs.prepare(parser, 3)
    try:
        rows = [row for name in args.only for row in _rows(built, name, args.repeats)]
    except process.RunError as error:
        sys.exit(str(error))
    print(f"{markdown(_COLUMNS, rows)}\n\nMachine: {machine.describe()}")


if __name__ == "__main__":
    main()
