"""Measures W8 in Tandem and in TorchRL back to back, and prints a Markdown table.

Run it on a quiet machine, with a Python that has benchmarks/peers/requirements.txt. compare.py
installs one: peers/main/bin/python in Tandem's cache folder, which by default is ~/.cache/tandem.
"""

import logging
import statistics
from typing import Any

import torch
from tensordict import TensorDict
from torchrl import data

from timing import REPEATS, build, python_us, tandem_us

_ROWS = 1_000_000


def _filled(way: str) -> Any:
    common = {"storage": data.LazyTensorStorage(_ROWS), "batch_size": 256}
    if way == "uniform":
        buffer = data.TensorDictReplayBuffer(**common)
    else:
        buffer = data.TensorDictPrioritizedReplayBuffer(alpha=0.6, beta=0.4, **common)
    count = _ROWS // 10
    part = {
        "observation": torch.randn(count, 17),
        "action": torch.randn(count, 6),
        ("next", "observation"): torch.randn(count, 17),
        ("next", "reward"): torch.randn(count, 1),
        ("next", "done"): torch.zeros(count, 1, dtype=torch.bool),
    }
    while len(buffer) < _ROWS:
        buffer.extend(TensorDict(part, batch_size=[count]))
    if way == "prioritized":
        buffer.update_priority(torch.arange(_ROWS), torch.rand(_ROWS) + 0.01)
    return buffer


def main() -> None:
    build("replay")
    logging.disable(logging.INFO)  # TorchRL logs to stdout.
    torch.set_num_threads(1)
    print("| Sampling | Tandem, µs | TorchRL, µs | Times as fast |")
    print("| --- | --- | --- | --- |")
    for way in ("uniform", "prioritized"):
        sample = _filled(way).sample
        pairs = [(tandem_us("replay", f"Sample/{way}"), python_us(sample)) for _ in range(REPEATS)]
        ours, theirs = map(statistics.median, zip(*pairs, strict=True))
        print(f"| {way} | {ours:.1f} | {theirs:.0f} | {theirs / ours:.1f} |", flush=True)


if __name__ == "__main__":
    main()
