"""What was measured, and its form as JSON."""

import json
import statistics
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self


@dataclass(frozen=True)
class Sample:
    value: float
    peak_mb: float
    score: float | None = None  # The mean return in evaluation.


@dataclass
class Row:
    name: str
    ours: bool
    setting: str = ""
    trials: dict[str, float | str] = field(default_factory=dict)  # A figure, or why there is none.
    samples: list[Sample] = field(default_factory=list)
    failure: str = ""

    @property
    def values(self) -> list[float]:
        return [sample.value for sample in self.samples]

    @property
    def median(self) -> float:
        return statistics.median(self.values)


@dataclass
class Result:
    """One workload's rows, and how they are compared."""

    title: str
    unit: str
    # Each row's speed is given as a multiple of the fastest row of each of these groups.
    against: list[list[str]] = field(default_factory=list)
    # And that of some rows as a share of another's.
    shares: dict[str, str] = field(default_factory=dict)
    rows: list[Row] = field(default_factory=list)

    @property
    def lower_is_better(self) -> bool:
        return self.unit == "s"

    @property
    def measured(self) -> dict[str, Row]:
        return {row.name: row for row in self.rows if row.samples}

    def speed(self, value: float) -> float:
        return 1 / value if self.lower_is_better else value


@dataclass
class Report:
    machine: str
    versions: dict[str, str] = field(default_factory=dict)
    results: list[Result] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=1) + "\n")

    @classmethod
    def load(cls, path: Path) -> Self:
        report = json.loads(path.read_text())
        for result in report["results"]:
            for row in result["rows"]:
                row["samples"] = [Sample(**sample) for sample in row["samples"]]
            result["rows"] = [Row(**row) for row in result["rows"]]
        report["results"] = [Result(**result) for result in report["results"]]
        return cls(**report)
