"""Measures ensemble.cc and Python's torch.vmap back to back, and prints a Markdown table.

Run it on a quiet machine, with a Python that has benchmarks/peers/requirements.txt. compare.py
installs one: peers/main/bin/python in Tandem's cache folder, which by default is ~/.cache/tandem.
"""

import copy
import itertools
import statistics
from collections.abc import Callable

import torch
from torch import nn

from timing import REPEATS, build, python_us, tandem_us


def _mapped(width: int, backward: bool) -> Callable[[], object]:
    critics: list[nn.Module] = [
        nn.Sequential(
            nn.Linear(4, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 1)
        )
        for _ in range(10)
    ]
    parameters, _ = torch.func.stack_module_state(critics)
    leaves = list(parameters.values())
    shell = copy.deepcopy(critics[0]).to("meta")
    x = torch.randn(32, 4)
    values = torch.vmap(lambda own: torch.func.functional_call(shell, own, x))
    if backward:
        return lambda: torch.autograd.grad(values(parameters).sum(), leaves)
    return lambda: values(parameters)


def main() -> None:
    build("ensemble")
    torch.set_num_threads(1)
    print("| Width | Pass | Vmap, µs | Loop, µs | Python's vmap, µs | Vmap, times as fast |")
    print("| --- | --- | --- | --- | --- | --- |")
    for width, backward in itertools.product((64, 256), (False, True)):
        torch.set_grad_enabled(backward)
        operation = _mapped(width, backward)
        case = f"backward:{int(backward)}/width:{width}"
        runs = [
            (
                tandem_us("ensemble", f"Mapped/{case}"),
                tandem_us("ensemble", f"Loop/{case}"),
                python_us(operation),
            )
            for _ in range(REPEATS)
        ]
        mapped, loop, python = map(statistics.median, zip(*runs, strict=True))
        name = "with backward" if backward else "forward"
        figures = f"{mapped:.0f} | {loop:.0f} | {python:.0f} | {python / mapped:.1f}"
        print(f"| {width} | {name} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
