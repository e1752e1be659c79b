"""Trains the configs with several agents on three seeds each, and prints their scores.

Run it on a quiet machine, with a Python that has the tandem package, pettingzoo[classic] and mpe2.
Runs that are already in the folder are not made again.
"""

import argparse
import json
import statistics
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import tandem

# The configs were tuned on seeds below 100.
SEEDS = range(101, 104)
GAMES = 1000
ROWS, COLUMNS = 6, 7
Scores = dict[str, float]


def command(*words: str | Path) -> Any:
    program = [sys.executable, "-m", "tandem"]
    return subprocess.run([*program, *words], check=True, stdout=subprocess.PIPE).stdout


def evaluated(run: Path, episodes: int, *words: str) -> Any:
    return json.loads(command("eval", run, "--episodes", str(episodes), *words))


def spread(run: Path) -> Scores:
    theirs = ["env.id=pettingzoo:mpe2.simple_spread_v4:parallel_env", "env.args.max_episode_steps="]
    return {"Return in mpe2": evaluated(run, 500, *theirs)["eval_return_mean"]}


def tag(run: Path) -> Scores:
    trained, random = (evaluated(run, 300, "--against", kind) for kind in ("self", "random"))
    return {
        f"{group}, {kind}": result["eval_info"][f"{name}/{group}"]
        for group in ("adversary", "agent")
        for kind, result, name in [
            ("trained", trained, "return"),
            ("random", random, "opponent_return"),
        ]
    }


def has_line(pieces: Any) -> Any:
    """For each board of one player's pieces."""
    wide = np.pad(pieces, ((0, 0), (0, 3), (3, 3)))
    lines = [
        np.all([wide[:, i * down :, 3 + i * right :][:, :ROWS, :COLUMNS] for i in range(4)], 0)
        for down, right in [(0, 1), (1, 0), (1, 1), (1, -1)]
    ]
    return np.any(lines, (0, 2, 3))


def dropped(boards: Any, player: int, columns: Any) -> Any:
    """The player's pieces after a move on each board. A full column changes nothing."""
    games = np.arange(len(boards))
    row = (~boards.any(-1))[games, :, columns].sum(1) - 1
    pieces = boards[..., player].copy()
    pieces[games, row, columns] |= row >= 0
    return pieces


def careful_moves(boards: Any, player: int, legal: Any, rng: np.random.Generator) -> Any:
    """Takes a win, else blocks a loss, else moves at random."""
    worth = rng.random(legal.shape)
    for column in range(COLUMNS):
        for who, bonus in [(player, 4), (1 - player, 2)]:
            worth[:, column] += bonus * has_line(dropped(boards, who, np.full(GAMES, column)))
    return np.where(legal, worth, -1).argmax(1)


def wins_against_careful(run: Path, side: int) -> float:
    policy, rng = tandem.load(run, GAMES), np.random.default_rng(side)
    boards = np.zeros((GAMES, ROWS, COLUMNS, 2), bool)
    winners = np.full(GAMES, -1)
    for turn in range(ROWS * COLUMNS):
        player, legal = turn % 2, ~boards[:, 0].any(-1)
        if player == side:
            seen = boards[..., [side, 1 - side]].astype(np.float32)
            moves = policy.act({"observation": seen, "action_mask": legal})
        else:
            moves = careful_moves(boards, player, legal, rng)
        boards[..., player] = dropped(boards, player, moves)
        winners[(winners < 0) & has_line(boards[..., player])] = player
    return float(np.mean(winners == side))


def connect_four(run: Path) -> Scores:
    info = evaluated(run, 2 * GAMES, "--against", "random")["eval_info"]
    scores = {}
    for side, name in enumerate(["first", "second"]):
        scores[f"Wins against random moves, as {name}"] = info[f"win_rate/player_{side}"]
        scores[f"Wins against a careful player, as {name}"] = wins_against_careful(run, side)
    return scores


SCORERS: dict[str, Callable[[Path], Scores]] = {
    "spread_mappo": spread,
    "connect_four_self_play": connect_four,
    "tag_ppo": tag,
}


def scores_of(config: str, seed: int, folder: Path) -> Scores:
    run = folder / f"{config}_{seed}"
    if not (run / "summary.json").exists():
        tandem.train(config, run, seed=seed, resume=True, progress=False)
    summary = json.loads((run / "summary.json").read_text())
    return {"Seconds of training": summary["wall_s"]} | SCORERS[config](run)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the runs go")
    parser.add_argument("--only", nargs="+", choices=sorted(SCORERS), default=SCORERS)
    options = parser.parse_args()
    print("| Config | Measure | Median | Each seed |\n| --- | --- | --- | --- |")
    for config in options.only:
        seeds = [scores_of(config, seed, options.folder) for seed in SEEDS]
        for name in seeds[0]:
            each = [scores[name] for scores in seeds]
            listed = "; ".join(f"{score:.4g}" for score in each)
            print(f"| {config} | {name} | {statistics.median(each):.4g} | {listed} |", flush=True)


if __name__ == "__main__":
    main()
