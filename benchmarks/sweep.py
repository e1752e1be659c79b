"""Sets a sweep of 15 CartPole runs against one such run alone, and prints a Markdown table."""

import argparse
import os
import resource
import statistics
import sys
import time
from collections.abc import Callable

from driver import machine, process, programs
from driver.table import markdown, number

_CONFIG = "cartpole_ppo"
_RUNS = 15
_ALONE = 3
_WAYS = {"As shipped, with 2 actors": [], "`actors.count=0`": ["actors.count=0"]}


def _timed(work: Callable[[], object]) -> tuple[float, float]:
    """The seconds on the clock, and those of the CPU in all children."""

    def now() -> tuple[float, float]:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.monotonic(), usage.ru_utime + usage.ru_stime

    before = now()
    work()
    after = now()
    return after[0] - before[0], after[1] - before[1]


def _once(built: programs.Programs, keys: list[str]) -> list[float]:
    wall, cpu = _timed(lambda: [built.train(_CONFIG, [*keys, f"seed={i}"]) for i in range(_ALONE)])
    sweep, _ = _timed(lambda: built.sweep(_CONFIG, ["--vary", f"seed=1..{_RUNS}", *keys]))
    share = _RUNS / _ALONE / len(os.sched_getaffinity(0))
    return [wall / _ALONE, sweep, sweep / (wall * share), sweep / (cpu * share)]


def main() -> None:
    args, built = programs.prepare(argparse.ArgumentParser(description=__doc__), 5)
    rows = []
    try:
        for name, keys in _WAYS.items():
            runs = [_once(built, keys) for _ in range(args.repeats)]
            rows.append([name, *(number(statistics.median(c)) for c in zip(*runs, strict=True))])
    except process.RunError as error:
        sys.exit(str(error))
    columns = ["Runs", "One alone, s", "The sweep, s", "Times its share", "The same by CPU time"]
    print(f"{markdown(columns, rows)}\n\nMachine: {machine.describe()}")


if __name__ == "__main__":
    main()
