"""Builds and runs Tandem's own programs."""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from driver.process import RunError, exit_on_sigterm, run
from driver.results import Sample

ROOT = Path(__file__).resolve().parents[2]
TANDEM = "cli/tandem"
_BUILD_TIMEOUT_S = 4 * 3600


def add_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--programs",
        type=Path,
        metavar="DIR",
        help="use DIR/cli/tandem and DIR/benchmarks/NAME, and build nothing",
    )


def build(programs: Iterable[str]) -> None:
    """They are named by their paths below bazel-bin, such as cli/tandem."""
    targets = [f"//{program.replace('/', ':')}" for program in sorted(programs)]
    command = [str(ROOT / "bazelw"), "build", *targets]
    if subprocess.run(command, cwd=ROOT, stdout=sys.stderr, timeout=_BUILD_TIMEOUT_S).returncode:
        sys.exit("The build failed.")


class Training(NamedTuple):
    summary: dict[str, Any]
    metrics: list[dict[str, Any]]
    peak_mb: float

    def steady_rate(self, warm_up_frames: int) -> float:
        """Frames a second, from the first line of metrics that has so many."""
        first, last = (
            next(m for m in self.metrics if m["frames"] >= warm_up_frames),
            self.metrics[-1],
        )
        return float((last["frames"] - first["frames"]) / (last["wall_s"] - first["wall_s"]))


@dataclass(frozen=True)
class Programs:
    folder: Path

    @staticmethod
    def at(folder: Path | None) -> "Programs":
        return Programs(folder.absolute() if folder else ROOT / "bazel-bin")

    def _training(
        self, config: str, out: str, overrides: Sequence[str], program: str = TANDEM
    ) -> list[str | Path]:
        path = ROOT / "configs" / f"{config}.yaml"
        return [self.folder / program, "train", path, f"out={out}", *overrides]

    def train(self, config: str, overrides: Sequence[str], program: str = TANDEM) -> Training:
        with tempfile.TemporaryDirectory() as out:
            finished = run(self._training(config, out, overrides, program))
            summary = json.loads(Path(out, "summary.json").read_text())
            lines = Path(out, "metrics.jsonl").read_text().splitlines()
        return Training(summary, [json.loads(line) for line in lines], finished.peak_mb)

    def sweep(self, config: str, words: Sequence[str]) -> None:
        with tempfile.TemporaryDirectory() as out:
            path = ROOT / "configs" / f"{config}.yaml"
            run([self.folder / TANDEM, "sweep", path, "--out", out, *words])

    def start(self, config: str, overrides: Sequence[str]) -> Sample:
        """The seconds until the first line of metrics."""
        with tempfile.TemporaryDirectory() as out:
            metrics = Path(out, "metrics.jsonl")
            finished = run(
                self._training(config, out, overrides),
                ready=lambda: metrics.exists() and b"\n" in metrics.read_bytes(),
            )
        if finished.ready_s is None:
            raise RunError("the run wrote no metrics")
        return Sample(finished.ready_s, finished.peak_mb)

    def benchmark(self, program: str, name: str) -> Sample:
        """Items per second. Google Benchmark adds suffixes to names, such as /real_time."""
        flags = [f"filter=^{name}(/|$)", "min_time=1.5s", "format=json"]
        finished = run([self.folder / program, *(f"--benchmark_{flag}" for flag in flags)])
        found = json.loads(finished.output or "{}").get("benchmarks", [])
        if len(found) != 1:
            raise RunError(f"{program} has {len(found)} benchmarks named {name}")
        if "items_per_second" not in found[0] or found[0].get("error_occurred"):
            raise RunError(f"{name}: {found[0].get('error_message', 'it counts no items')}")
        return Sample(found[0]["items_per_second"], finished.peak_mb)


def prepare(
    parser: argparse.ArgumentParser, repeats: int, program: str = TANDEM
) -> tuple[argparse.Namespace, Programs]:
    """Adds --repeats and --programs, reads the command line, and builds the program if need be."""
    parser.add_argument("--repeats", type=int, default=repeats, help="each figure is their median")
    add_option(parser)
    args = parser.parse_args()
    if args.repeats < 1:
        parser.error("--repeats must be at least 1")
    exit_on_sigterm()
    if not args.programs:
        build([program])
    return args, Programs.at(args.programs)
