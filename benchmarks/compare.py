"""Measures W1 and W2 in Tandem and its peers back to back, and prints a Markdown table.

Run it on a quiet machine, with a Python that has benchmarks/peers/requirements.txt.
"""

import argparse
import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]


class Result(NamedTuple):
    frames_per_s: float
    peak_mb: float  # The resident memory of the largest process.


Contenders = dict[str, Callable[[], Result]]


def _run(*command: str | Path) -> tuple[str, float]:
    """Returns the command's output and peak memory."""
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen(command, cwd=ROOT, stdout=out, stderr=errors)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        out.seek(0)
        errors.seek(0)
        if process.returncode != 0:
            sys.exit(f"{' '.join(map(str, command))} failed:\n{errors.read()}")
        return out.read(), usage.ru_maxrss * 1024 / 1e6


def _train(*overrides: str) -> Result:
    with tempfile.TemporaryDirectory() as out:
        config = "configs/bench/w1.yaml"
        _, peak = _run("bazel-bin/cli/tandem", "train", config, f"out={out}", *overrides)
        return Result(json.loads(Path(out, "summary.json").read_text())["frames_per_s"], peak)


def _collect(envs: int, kernels: int) -> Result:
    output, peak = _run(
        "bazel-bin/benchmarks/collect",
        f"--benchmark_filter=envs:{envs}/kernels:{kernels}",
        "--benchmark_min_time=2s",
        "--benchmark_format=json",
    )
    return Result(json.loads(output)["benchmarks"][0]["items_per_second"], peak)


def _peer(*arguments: str) -> Result:
    output, peak = _run(sys.executable, "benchmarks/peers/run.py", *arguments)
    return Result(float(output), peak)


def _settings(name: str, workload: str, physics: list[str], *more: str) -> Contenders:
    return {
        f"{name} ({kind} physics, threads={threads})": partial(
            _peer, workload, f"--physics={kind}", f"--threads={threads}", *more
        )
        for kind, threads in itertools.product(physics, [1, 2])
    }


def _workloads() -> dict[str, tuple[Contenders, Contenders]]:
    """Tandem's settings and the peers', for each workload."""
    workloads: dict[str, tuple[Contenders, Contenders]] = {}
    workloads["W1"] = (
        {
            "Tandem": _train,
            "Tandem, one thread": partial(_train, "actors.count=0", "learners.threads=1"),
            "Tandem, kernels off": partial(_train, "kernels=false"),
        },
        _settings("Stable-Baselines3", "sb3-ppo", ["numpy"])
        | _settings("TorchRL", "torchrl-ppo", ["numpy", "torch"]),
    )
    for envs in (64, 1024):
        workloads[f"W2-{envs}"] = (
            {
                "Tandem": partial(_collect, envs, 1),
                "Tandem, kernels off": partial(_collect, envs, 0),
            },
            _settings("TorchRL", "torchrl-collect", ["numpy", "torch"], f"--envs={envs}"),
        )
    return workloads


def _compare(workload: str, ours: Contenders, peers: Contenders, repeats: int) -> None:
    contenders = ours | peers
    # In turns, so that a drift in the machine's speed reaches all alike.
    rounds = [{name: run() for name, run in contenders.items()} for _ in range(repeats)]
    rates = {name: [results[name].frames_per_s for results in rounds] for name in contenders}
    best_peer = max(statistics.median(rates[name]) for name in peers)
    for name in contenders:
        median = statistics.median(rates[name])
        spread = f"{min(rates[name]) / 1e3:,.0f} to {max(rates[name]) / 1e3:,.0f}"
        peak = max(results[name].peak_mb for results in rounds)
        cells = f"{median / 1e3:,.0f} ({spread}) | {median / best_peer:.1f} | {peak:.0f}"
        print(f"| {workload} | {name} | {cells} |", flush=True)


def main() -> None:
    workloads = _workloads()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=workloads, default=list(workloads))
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()

    subprocess.run(
        [ROOT / "bazelw", "build", "//cli:tandem", "//benchmarks:collect"], cwd=ROOT, check=True
    )
    print("| Work | Program | 1,000 frames/s: median (range) | Times the best peer | Peak MB |")
    print("| --- | --- | --- | --- | --- |")
    for workload in args.only:
        _compare(workload, *workloads[workload], args.repeats)


if __name__ == "__main__":
    main()
