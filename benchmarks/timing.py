"""Times one call, in Python or in one of the C++ benchmarks, in microseconds."""

import json
import subprocess
import timeit
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
REPEATS = 5


def build(program: str) -> None:
    subprocess.run([ROOT / "bazelw", "build", f"//benchmarks:{program}"], cwd=ROOT, check=True)


def python_us(operation: Callable[[], object]) -> float:
    calls, seconds = timeit.Timer(operation).autorange()
    return 1e6 * seconds / calls


def tandem_us(program: str, name: str) -> float:
    flags = [f"--benchmark_filter=^{name}$", "--benchmark_format=json"]
    command = [str(ROOT / "bazel-bin/benchmarks" / program), *flags]
    output = subprocess.run(command, check=True, capture_output=True).stdout
    return float(json.loads(output)["benchmarks"][0]["real_time"]) / 1e3
