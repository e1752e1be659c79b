"""Times one call, in Python or in one of the C++ benchmarks, in microseconds."""

import json
import timeit
from collections.abc import Callable

from driver import process, programs

REPEATS = 5


def build(program: str) -> None:
    programs.build([f"benchmarks/{program}"])


def python_us(operation: Callable[[], object]) -> float:
    calls, seconds = timeit.Timer(operation).autorange()
    return 1e6 * seconds / calls


def tandem_us(program: str, name: str) -> float:
    flags = [f"--benchmark_filter=^{name}$", "--benchmark_format=json"]
    output = process.run([programs.ROOT / "bazel-bin/benchmarks" / program, *flags]).output
    return float(json.loads(output)["benchmarks"][0]["real_time"]) / 1e3
