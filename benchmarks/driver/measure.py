"""Finds each contender's best setting, and then runs all contenders in turns."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, replace

from driver.process import RunError
from driver.results import Result, Row, Sample
from driver.table import number

# Takes the seed, and whether this is a short trial.
Run = Callable[[int, bool], Sample]


@dataclass(frozen=True)
class Contender:
    name: str
    settings: dict[str, Run]
    ours: bool = False


@dataclass(frozen=True)
class Workload:
    form: Result  # Still without rows.
    program: str  # What of Tandem it runs, as a path below bazel-bin.
    contenders: list[Contender]


def _attempt(label: str, run: Run, seed: int, trial: bool) -> Sample | str:
    try:
        sample = run(seed, trial)
    except RunError as error:
        print(f"  {label}: {error}", file=sys.stderr)
        return str(error)
    print(f"  {label}: {number(sample.value)}", file=sys.stderr)
    return sample


def _choose(contender: Contender, form: Result) -> Row:
    row = Row(contender.name, contender.ours, setting=next(iter(contender.settings)))
    if len(contender.settings) == 1:
        return row
    speeds = {}
    for setting, run in contender.settings.items():
        outcome = _attempt(f"{row.name}, trial of {setting}", run, 0, True)
        if isinstance(outcome, str):
            row.trials[setting] = outcome
        else:
            row.trials[setting] = outcome.value
            speeds[setting] = form.speed(outcome.value)
    if speeds:
        row.setting = max(speeds, key=speeds.__getitem__)
    else:
        row.setting, row.failure = "", str(row.trials[row.setting])
    return row


def measure(workload: Workload, repeats: int) -> Result:
    print(workload.form.title, file=sys.stderr)
    rows = [_choose(contender, workload.form) for contender in workload.contenders]
    # In turns, so that a drift in the machine's speed reaches all alike.
    for seed in range(repeats):
        for contender, row in zip(workload.contenders, rows, strict=True):
            if row.failure:
                continue
            outcome = _attempt(row.name, contender.settings[row.setting], seed, False)
            if isinstance(outcome, str):
                row.failure, row.samples = outcome, []
            else:
                row.samples.append(outcome)
    return replace(workload.form, rows=rows)
