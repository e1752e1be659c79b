from pathlib import Path

import pytest
from program import Run


@pytest.fixture(autouse=True)
def _own_modules(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")


@pytest.fixture
def new_run(tmp_path):
    """Takes an id and overrides. Each run has a folder of its own."""
    runs = []

    def make(env_id, *overrides):
        runs.append(Run(tmp_path / f"run-{len(runs)}", env_id, overrides))
        return runs[-1]

    yield make
    for run in runs:
        run.kill()
