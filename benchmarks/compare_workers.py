"""Measures W6 in Tandem, TorchRL and Gymnasium back to back, and prints a Markdown table.

Run it on a quiet machine, with a Python that has benchmarks/peers/requirements.txt. compare.py
installs one: peers/main/bin/python in Tandem's cache folder, which by default is ~/.cache/tandem.
"""

import itertools
import logging
import os
import statistics
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import gymnasium
import torch
from torchrl.envs import GymEnv, ParallelEnv

from timing import REPEATS, build, python_us, tandem_us


def _torchrl(stack: ExitStack) -> tuple[Callable[[], None], float]:
    """A step, and the microseconds until the first observation."""
    start = time.perf_counter()
    env = ParallelEnv(2, partial(GymEnv, "CartPole-v1", categorical_action_encoding=True))
    stack.callback(env.close)  # Or Python waits for its workers for ever.
    data = env.reset()
    start_up = 1e6 * (time.perf_counter() - start)
    actions = itertools.cycle(torch.randint(2, (1009, 2)))

    def step() -> None:
        nonlocal data
        _, data = env.step_and_maybe_reset(data.set("action", next(actions)))

    return step, start_up


def _gymnasium() -> Callable[[], object]:
    env = gymnasium.make_vec("CartPole-v1", 2, "async")
    env.reset(seed=0)
    actions = itertools.cycle(torch.randint(2, (1009, 2)).numpy())
    return lambda: env.step(next(actions))


def main(stack: ExitStack) -> None:
    build("workers")
    logging.disable(logging.INFO)  # TorchRL logs to stdout.
    torch.set_num_threads(1)
    # So that Tandem's Gymnasium workers run in this Python.
    os.environ["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    asynchronous = _gymnasium()
    step, start_up = _torchrl(stack)
    rows: list[tuple[str, str, Callable[[], float]]] = [
        ("Collected/native", "TorchRL", lambda: python_us(step)),
        ("ByHand/native", "TorchRL", lambda: python_us(step)),
        ("Collected/gym", "AsyncVectorEnv", lambda: python_us(asynchronous)),
        ("Collected/gym_in_one", "AsyncVectorEnv", lambda: python_us(asynchronous)),
        ("StartUp", "TorchRL, once", lambda: start_up),
    ]
    print("| Benchmark | Tandem, µs | Peer | Peer, µs | Times as fast |")
    print("| --- | --- | --- | --- | --- |")
    for name, peer, measure in rows:
        pairs = [(tandem_us("workers", f"{name}/real_time"), measure()) for _ in range(REPEATS)]
        ours, theirs = map(statistics.median, zip(*pairs, strict=True))
        print(
            f"| {name} | {ours:,.0f} | {peer} | {theirs:,.0f} | {theirs / ours:.1f} |", flush=True
        )


if __name__ == "__main__":
    with ExitStack() as cleanups:
        main(cleanups)
