"""The records of a run."""

from __future__ import annotations

import contextlib
import json
import math
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _core
from ._data import to_tensordict

if TYPE_CHECKING:
    from tensordict import TensorDict


class Run:
    """A run folder, finished or not. Each property rereads its file."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).absolute()
        if not (self.path / "config.yaml").is_file():
            raise FileNotFoundError(f"{path} is not the folder of a run: it has no config.yaml")

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        return f"tandem.Run({str(self.path)!r})"

    @property
    def summary(self) -> dict[str, Any]:
        """The summary of a finished run, with `eval_return_mean` and `weights_sha256`."""
        return dict(json.loads((self.path / "summary.json").read_bytes()))

    @property
    def metrics(self) -> dict[str, list[float]]:
        """The metrics as columns, for `pandas.DataFrame`, with NaN for missing values."""
        rows = self._records("metrics.jsonl")
        names = dict.fromkeys(name for row in rows for name in row)
        return {
            name: [math.nan if row.get(name) is None else row[name] for row in rows]
            for name in names
        }

    @property
    def events(self) -> list[dict[str, Any]]:
        """The run's events in order, such as lost actors and checkpoints."""
        return self._records("events.jsonl")

    @property
    def weights(self) -> TensorDict:
        """The final weights, under `policy` and `value`."""
        return to_tensordict(_core.load_tensors(self.path / "weights"), [])

    def _records(self, name: str) -> list[dict[str, Any]]:
        file = self.path / name
        records = []
        # The last line may be half written, and any may be damaged.
        for line in file.read_bytes().split(b"\n")[:-1] if file.exists() else []:
            with contextlib.suppress(ValueError):
                records.append(json.loads(line))
        return [record for record in records if isinstance(record, dict)]
