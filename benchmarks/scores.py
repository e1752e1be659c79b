"""Trains the shipped configs on several seeds each, and prints their scores as a Markdown table.

Run it on a quiet machine, with a Python that has benchmarks/scores_requirements.txt. It takes
about two hours on 2 cores. Runs that are already in the folder are not made again, and the exit
status is 1 if a row misses its mark.
"""

import argparse
import json
import math
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from disturbed_run import train_disturbed

ROOT = Path(__file__).resolve().parents[1]
# The configs were tuned on seeds below 100.
FIRST_SEED = 101
CURVE_POINTS = 60


@dataclass(frozen=True)
class Row:
    config: str
    most_frames: int
    mark: float
    # The same config without a recurrent layer, whose score must stay under the mark.
    control: bool = False
    seeds: int = 5
    # For each seed's training.
    most_seconds: float = math.inf
    # All seeds train at once, as suits a long run with one thread.
    together: bool = False
    # The last seed's processes are killed on the way, and every seed must reach the mark.
    disturbed: bool = False

    @property
    def name(self) -> str:
        return f"{self.config}, feed-forward" if self.control else self.config


ROWS = [
    Row("cartpole_ppo", 100_000, 499),
    Row("cartpole_impala", 1_000_000, 499),
    Row("cartpole_dqn", 100_000, 499),
    Row("cartpole_novelocity_gru", 1_000_000, 495),
    Row("cartpole_novelocity_gru", 1_000_000, 50, control=True),
    Row("acrobot_ppo", 500_000, -85),
    Row("pendulum_ppo", 300_000, -160),
    Row("pendulum_sac", 20_000, -150),
    Row("pendulum_td3", 20_000, -150),
    Row("cartpole_pqn", 500_000, 499),
    Row("cartpole_novelocity_dqn", 500_000, 495),
    Row("hopper_ppo", 1_000_000, 3000),
    Row("halfcheetah_ppo", 1_000_000, 5000),
    Row("lunarlander_ppo", 1_000_000, 270),
    Row("minigrid_ppo", 100_000, 0.95),
    Row("ant_ppo", 1_500_000, 3800, seeds=3, most_seconds=300),
    Row("walker2d_ppo", 2_000_000, 4000, seeds=3, most_seconds=300),
    Row("halfcheetah_sac", 300_000, 9500, seeds=3, together=True),
    Row("minatar_breakout_pqn", 5_000_000, 30, seeds=3, together=True),
    Row("pong_fast_ppo", 701_000, 19, seeds=2, most_seconds=3600, disturbed=True),
]


def trained(row: Row, seed: int, program: Path, folder: Path) -> Path:
    out = folder / f"{row.config}{'_control' if row.control else ''}_{seed}"
    if not (out / "summary.json").exists():
        config = ROOT / f"configs/{row.config}.yaml"
        words = [f"seed={seed}", f"out={out}", "resume=true"]
        if row.control:
            words.append("model.recurrent=none")
        if "id: gym:" in config.read_text():
            words.append(f"env.args.python={sys.executable}")
        command: list[str | Path] = [program, "train", config, *words]
        if row.disturbed and seed == FIRST_SEED + row.seeds - 1:
            train_disturbed(command, out, row.most_frames)
        else:
            subprocess.run(command, check=True)
    return out


def all_trained(row: Row, program: Path, folder: Path) -> list[Path]:
    seeds = range(FIRST_SEED, FIRST_SEED + row.seeds)
    with ThreadPoolExecutor(row.seeds if row.together else 1) as pool:
        return list(pool.map(lambda seed: trained(row, seed, program, folder), seeds))


def table_line(row: Row, runs: list[Path]) -> tuple[str, bool]:
    summaries = [json.loads((run / "summary.json").read_text()) for run in runs]
    scores = [summary["eval_return_mean"] for summary in summaries]
    median, frames = statistics.median(scores), max(summary["frames"] for summary in summaries)
    seconds = [summary["wall_s"] for summary in summaries]
    reached = (min(scores) if row.disturbed else median) >= row.mark
    met = frames <= row.most_frames and max(seconds) <= row.most_seconds and reached != row.control
    digits = 3 if abs(row.mark) < 1 else 1
    cells = [
        row.name,
        f"{frames:,}",
        f"{'under ' if row.control else ''}{row.mark:,}",
        f"**{median:,.{digits}f}**{'' if met else ' (missed)'}",
        "; ".join(f"{score:,.{digits}f}" for score in scores),
        "; ".join(f"{each:,.0f}" for each in seconds) + (", at once" if row.together else ""),
    ]
    return f"| {' | '.join(cells)} |", met


def curve(run: Path) -> tuple[list[float], list[float]]:
    """Frames, and the mean return of the episodes that ended in each stretch of the run."""
    lines = [json.loads(line) for line in (run / "metrics.jsonl").read_text().splitlines()]
    stretches: dict[int, list[Any]] = {}
    for line in lines:
        if line["episodes"] > 0:
            stretch = (line["frames"] - 1) * CURVE_POINTS // lines[-1]["frames"]
            stretches.setdefault(stretch, []).append(line)
    frames, returns = [], []
    for part in stretches.values():
        weights = [line["episodes"] for line in part]
        frames.append(statistics.fmean([line["frames"] for line in part], weights))
        returns.append(statistics.fmean([line["episode_return_mean"] for line in part], weights))
    return frames, returns


def plot(results: dict[Row, list[Path]], path: Path) -> None:
    from matplotlib import pyplot, ticker

    configs = list(dict.fromkeys(row.config for row in results))
    grid = ((len(configs) + 4) // 5, min(len(configs), 5))
    figure = pyplot.figure(figsize=(2.8 * grid[1], 2.5 * grid[0]), layout="constrained")
    for place, config in enumerate(configs, start=1):
        axes = figure.add_subplot(*grid, place, title=config)
        axes.xaxis.set_major_formatter(ticker.EngFormatter(sep=""))
        axes.spines[["top", "right"]].set_visible(False)
        for row in (row for row in results if row.config == config):
            for run in results[row]:
                axes.plot(*curve(run), color="gray" if row.control else "C0", lw=1, alpha=0.7)
    figure.supxlabel("frames")
    figure.supylabel("return in training")
    figure.savefig(path, dpi=90)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the runs go")
    parser.add_argument("--only", nargs="+", choices=sorted({row.config for row in ROWS}))
    parser.add_argument("--program", type=Path, help="by default //cli:tandem is built")
    parser.add_argument("--plot", type=Path, help="an image of the learning curves")
    options = parser.parse_args()
    if options.program is None:
        subprocess.run([ROOT / "bazelw", "build", "//cli:tandem"], cwd=ROOT, check=True)
    program = options.program or ROOT / "bazel-bin/cli/tandem"

    results = {
        row: all_trained(row, program, options.folder)
        for row in ROWS
        if not options.only or row.config in options.only
    }
    lines, met = zip(*(table_line(row, runs) for row, runs in results.items()), strict=True)
    print("| Config | Frames | Mark | Median | Each seed | Seconds of training |")
    print("| --- " * 6 + "|", *lines, sep="\n")
    if options.plot:
        plot(results, options.plot)
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
