"""Measures W7 in Tandem and in Python's tensordict back to back, and prints a Markdown table.

Run it on a quiet machine, with a Python that has benchmarks/peers/requirements.txt. compare.py
installs one: peers/main/bin/python in Tandem's cache folder, which by default is ~/.cache/tandem.
"""

import statistics
from collections.abc import Callable

import torch
from tensordict import TensorDict

from timing import REPEATS, build, python_us, tandem_us


def _python_operations() -> dict[str, Callable[[], object]]:
    """Under the names that they have in tensordict.cc."""
    keys = [*"abcdef", ("next", "g"), ("next", "h")]
    data = TensorDict({key: torch.randn(64, 16) for key in keys}, batch_size=[64], device="cpu")
    rows = torch.randint(64, (32,))
    parts = [data.clone() for _ in range(32)]
    return {
        "Get": lambda: data.get("a"),
        "GetNested": lambda: data.get(("next", "g")),
        "IndexInteger": lambda: data[3],
        "IndexTensor": lambda: data[rows],
        "Clone": data.clone,
        "Stack32": lambda: torch.stack(parts),
    }


def main() -> None:
    build("tensordict")
    torch.set_num_threads(1)
    print("| Operation | Tandem, µs | Python, µs | Times as fast |")
    print("| --- | --- | --- | --- |")
    for name, operation in _python_operations().items():
        pairs = [(tandem_us("tensordict", name), python_us(operation)) for _ in range(REPEATS)]
        ours, theirs = map(statistics.median, zip(*pairs, strict=True))
        print(f"| {name} | {ours:.3g} | {theirs:.4g} | {theirs / ours:.1f} |", flush=True)


if __name__ == "__main__":
    main()
