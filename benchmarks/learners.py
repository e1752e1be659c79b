"""Sets W1 on one learner against two, and against slices, and prints a Markdown table."""

import argparse
import statistics
import sys

from driver import machine, process, programs
from driver.table import markdown, number

_ROUND = 64 * 128
_JOB = ["actors.threads=1", "learners.threads=1", "eval.episodes=1", f"total_frames={60 * _ROUND}"]
_TWO = ["env.shards=2", "env.envs_per_shard=32"]
_EIGHT = ["env.shards=8", "env.envs_per_shard=8"]
_WAYS = {
    "1 learner": [],
    "2 learners": [*_TWO, "learners.count=2"],
    "2 learners, over sockets": [*_TWO, "learners.count=2", "learners.interface=lo"],
    "1 learner, 2 slices": [*_TWO, "learners.slices=2"],
    "1 learner, 8 shards": _EIGHT,
    "1 learner, 8 slices": [*_EIGHT, "learners.slices=8"],
    "2 learners, 8 slices": [*_EIGHT, "learners.slices=8", "learners.count=2"],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    args, built = programs.prepare(parser, 5)
    rates: dict[str, list[float]] = {name: [] for name in _WAYS}
    try:
        for _ in range(args.repeats):
            for name, keys in _WAYS.items():
                rates[name].append(built.train("bench/w1", _JOB + keys).steady_rate(5 * _ROUND))
    except process.RunError as error:
        sys.exit(str(error))
    alone = statistics.median(rates["1 learner"])
    rows = [
        [
            name,
            number(statistics.median(each)),
            f"{number(min(each))} to {number(max(each))}",
            number(statistics.median(each) / alone),
        ]
        for name, each in rates.items()
    ]
    columns = ["Job", "Frames/s", "Range", "Times 1 learner"]
    print(f"{markdown(columns, rows)}\n\nMachine: {machine.describe()}")


if __name__ == "__main__":
    main()
