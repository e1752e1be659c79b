"""What release 1.1.0 stored of Python environments, models and algorithms opens in this build."""

import json
import shutil
import sys
import tarfile
from pathlib import Path

import numpy as np
import onnxruntime
import pytest

import tandem
from runs import ROOT, digest, events


@pytest.fixture(autouse=True)
def stored(in_a_folder_of_its_own):
    with tarfile.open(ROOT / "tests/compatibility/1.1.0.tar.gz") as archive:
        archive.extractall(filter="tar")


def resume(name, frames):
    run = tandem.train(
        f"{name}/config.yaml", name, resume=True, total_frames=frames, progress=False
    )
    assert events(run, "resumed")
    assert not events(run, "shard_restarted")
    return run


@pytest.mark.parametrize("name", ["python/gym", "python/pettingzoo", "python/pickled"])
def test_a_run_resumes_with_its_snapshots(name):
    if name == "python/pickled" and sys.version_info[:2] != (3, 12):
        pytest.skip("its pickles are of Python 3.12")
    summary = tandem.Run(name).summary
    shutil.rmtree(f"{name}/weights")
    Path(name, "summary.json").unlink()
    assert digest(resume(name, summary["frames"])) == summary["weights_sha256"]
    assert digest(resume(name, 2 * summary["frames"])) != summary["weights_sha256"]


def test_an_onnx_file_keeps_its_interface():
    tandem.export("python/gym", "again", onnx=True)
    seen = {
        "observation": np.full([1, 4], 0.1, np.float32),
        "state/started": np.zeros([1, 1], bool),
        "state/recurrent_state": np.zeros([1, 1, 4], np.float32),
    }
    then, now = (
        onnxruntime.InferenceSession(f"{folder}/policy.onnx").run(
            ["action", "next_state/recurrent_state"], seen
        )
        for folder in ("python/onnx", "again")
    )
    assert then[0] == now[0] == tandem.load("python/onnx").act(seen["observation"][0])
    np.testing.assert_allclose(then[1], now[1], atol=1e-6)


def test_a_best_policy_and_a_sweep_open():
    best = json.loads(Path("curriculum/run/best/summary.json").read_text())
    scores = tandem.evaluate("curriculum/run", best["episodes"], best=True, progress=False)
    assert scores["eval_return_mean"] == pytest.approx(best["best_value"], rel=1e-3)
    assert "optimizer.lr" in tandem.compare("sweep", "page.html").read_text()
