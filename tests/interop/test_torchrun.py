"""Two learners under the real torchrun."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

TRAIN = [
    str(Path("cli/tandem").absolute()),
    "train",
    str(Path("configs/cartpole_ppo.yaml").absolute()),
    "total_frames=20000",
    "ppo.epochs=4",
    "eval.episodes=4",
]


def events(out, name):
    path = out / "events.jsonl"
    lines = path.read_text().split("\n")[:-1] if path.exists() else []
    return [event for event in map(json.loads, lines) if event["event"] == name]


def digest(out):
    return json.loads((out / "summary.json").read_text())["weights_sha256"]


def vacant_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def test_a_killed_rank_is_restarted_and_the_weights_are_a_calm_runs(tmp_path):
    calm, out = tmp_path / "calm", tmp_path / "stormy"
    subprocess.run([*TRAIN, f"out={calm}", "learners.count=2"], check=True, timeout=200)

    torchrun = [sys.executable, "-m", "torch.distributed.run", "--no-python", "--nproc-per-node=2"]
    torchrun += ["--max-restarts=1", "--master-addr=127.0.0.1", f"--master-port={vacant_port()}"]
    job = [f"out={out}", "resume=true", "checkpoint.every_frames=1000", "actors.count=1"]
    launcher = subprocess.Popen([*torchrun, *TRAIN, *job])
    try:
        deadline = time.monotonic() + 200
        while not events(out, "checkpoint"):
            assert launcher.poll() is None
            assert time.monotonic() < deadline
            time.sleep(0.01)
        (actor,) = [event["pid"] for event in events(out, "actor_joined") if event["rank"] == 1]
        rank = Path(f"/proc/{actor}/stat").read_text().rpartition(")")[2].split()[1]
        os.kill(int(rank), signal.SIGKILL)
        assert launcher.wait(timeout=200) == 0
    finally:
        launcher.terminate()
        launcher.wait()
    assert len(events(out, "resumed")) == 1
    assert digest(out) == digest(calm)
