"""Writes a report as Markdown."""

import math
import statistics
from collections.abc import Iterable, Iterator, Sequence

from driver.results import Report, Result, Row

_COLUMNS = ["Work", "Program", "Setting", "Median", "Range", "Speed", "Return", "Peak MB"]


def number(value: float) -> str:
    """To three significant digits."""
    if value == 0:
        return "0"
    decimals = 2 - math.floor(math.log10(abs(float(f"{value:.3g}"))))
    return f"{round(value, decimals):,.{max(decimals, 0)}f}"


def markdown(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [columns, ["---"] * len(columns), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _speeds(result: Result, row: Row) -> Iterator[str]:
    if row.name in result.shares.values():
        return  # A ceiling, and no contender.
    speeds = {name: result.speed(other.median) for name, other in result.measured.items()}
    for group in result.against:
        best = max(filter(speeds.__contains__, group), key=speeds.__getitem__, default=row.name)
        if best != row.name:
            yield f"{number(speeds[row.name] / speeds[best])} \N{MULTIPLICATION SIGN} {best}"
    if (whole := result.shares.get(row.name, "")) in speeds:
        yield f"{speeds[row.name] / speeds[whole]:.0%} of {whole}"


def _figures(result: Result, row: Row) -> list[str]:
    if not row.samples:
        return ["none: see below", "", "", "", ""]
    scores = [sample.score for sample in row.samples if sample.score is not None]
    return [
        f"{number(row.median)} {result.unit}",
        f"{number(min(row.values))} to {number(max(row.values))}",
        "; ".join(_speeds(result, row)),
        f"{statistics.median(scores):.0f}" if scores else "",
        f"{max(sample.peak_mb for sample in row.samples):,.0f}",
    ]


def _failures(result: Result) -> Iterator[str]:
    for row in result.rows:
        if row.failure:
            yield f"{result.title}, {row.name}: {row.failure}"
            continue
        for setting, outcome in row.trials.items():
            if isinstance(outcome, str):
                yield f"{result.title}, {row.name} could not try {setting}: {outcome}"


def render(report: Report) -> str:
    rows = [
        [result.title, row.name, row.setting, *_figures(result, row)]
        for result in report.results
        for row in result.rows
    ]
    notes = [
        f"Machine: {report.machine}",
        *(f"{peer}: {versions}" for peer, versions in report.versions.items()),
        *report.notices,
        *(failure for result in report.results for failure in _failures(result)),
    ]
    return "\n".join([markdown(_COLUMNS, rows), "", *(f"- {note}" for note in notes)])
