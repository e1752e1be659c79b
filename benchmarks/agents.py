"""Sets the native games against one agent with the same network, and prints a Markdown table."""

import argparse
import statistics
import sys
from typing import NamedTuple

from driver import machine, process, programs
from driver.table import markdown, number

_PROGRAM = "benchmarks/wide_cartpole"
_BRIEF = ["eval.episodes=1", "eval.max_steps=50", "log.every_updates=1"]


class Pair(NamedTuple):
    config: str
    frames: int
    # In each frame.
    agent_steps: int
    keys: list[str]
    # They give one agent as many steps in a round, with the same shapes.
    alone: list[str]


_SPREAD = ["agents.critic=", "env.envs_per_shard=192", "env.args={observations: 18, actions: 5}"]
_FOUR = [
    *(f"self_play.{key}=" for key in ("pool_size", "every_frames", "latest_fraction", "sampler")),
    "env.args={observations: 84, actions: 7}",
]
_PAIRS = {
    "Spread": Pair("spread_mappo", 200_000, 3, ["agents.critic=own"], _SPREAD),
    "Spread, with its centralised critic": Pair("spread_mappo", 200_000, 3, [], _SPREAD),
    "Connect Four, against itself": Pair("connect_four_self_play", 400_000, 1, _FOUR[:-1], _FOUR),
    "Connect Four, with a pool": Pair(
        "connect_four_self_play", 400_000, 1, ["self_play.every_frames=1"], _FOUR
    ),
}


def rates(built: programs.Programs, pair: Pair) -> tuple[float, float]:
    """Agent steps a second in the game, and alone."""

    def rate(keys: list[str], frames: int) -> float:
        run = built.train(pair.config, [*_BRIEF, *keys, f"total_frames={frames}"], _PROGRAM)
        return run.steady_rate(frames // 4)

    return (
        pair.agent_steps * rate(pair.keys, pair.frames),
        rate(["env.id=WideCartPole", *pair.alone], pair.agent_steps * pair.frames),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    args, built = programs.prepare(parser, 5, _PROGRAM)
    rows = []
    try:
        for name, pair in _PAIRS.items():
            runs = [(*(both := rates(built, pair)), both[0] / both[1]) for _ in range(args.repeats)]
            rows.append([name, *(number(statistics.median(c)) for c in zip(*runs, strict=True))])
    except process.RunError as error:
        sys.exit(str(error))
    columns = ["Game", "Agent steps/s", "One agent", "Share"]
    print(f"{markdown(columns, rows)}\n\nMachine: {machine.describe()}")


if __name__ == "__main__":
    main()
