"""Draws the results of compare.py as bars. `compare.py --plot` runs it where matplotlib is."""

import argparse
import math
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from driver.results import Report, Result
from driver.table import number

_OURS, _CEILING, _THEIRS = "#1f6fb2", "#c5dcf0", "#a3a9b0"


def _label(value: float) -> str:
    for size, suffix in ((1e6, "M"), (1e3, "k")):
        if value >= size:
            return number(value / size) + suffix
    return number(value)


def _draw(axes: Any, result: Result, slots: int) -> None:
    rows = list(result.measured.values())
    longest = max(max(row.values) for row in rows)
    for place, row in enumerate(rows):
        low, high = min(row.values), max(row.values)
        ours = _CEILING if row.name in result.shares.values() else _OURS
        axes.barh(place, row.median, height=0.7, color=ours if row.ours else _THEIRS)
        axes.hlines(place, low, high, color="black", linewidth=1)
        axes.text(high + 0.015 * longest, place, _label(row.median), va="center")
    hint = "seconds, less is better" if result.lower_is_better else result.unit
    axes.set_title(f"{result.title} ({hint})", loc="left", fontsize=10, fontweight="bold")
    axes.set_yticks(range(len(rows)), [row.name for row in rows])
    axes.set(xlim=(0, 1.17 * longest), ylim=(slots - 0.5, -0.5), xticks=[])
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("picture", type=Path)
    args = parser.parse_args()

    report = Report.load(args.results)
    measured = [result for result in report.results if result.measured]
    # The chart is about the peers, if any ran.
    results = [
        result for result in measured if not all(row.ours for row in result.measured.values())
    ] or measured
    if not results:
        parser.exit(1, "Nothing was measured.\n")

    columns = min(2, len(results))
    lines = math.ceil(len(results) / columns)
    slots = [
        max(len(result.measured) for result in results[line * columns : (line + 1) * columns])
        for line in range(lines)
    ]
    figure = Figure((6 * columns, 0.28 * sum(slots) + 0.5 * lines + 0.4), layout="constrained")
    grid = figure.add_gridspec(lines, columns, height_ratios=slots, hspace=0.08)
    for index, result in enumerate(results):
        _draw(figure.add_subplot(grid[index]), result, slots[index // columns])
    figure.supxlabel(f"Medians and ranges, on {report.machine}", fontsize=8, color="dimgray")
    figure.savefig(args.picture, dpi=110)


if __name__ == "__main__":
    main()
