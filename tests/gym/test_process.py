"""The Python process: how it ends, its output, and its global generators."""

import contextlib
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from program import PROGRAM, PYTHON, wait_until

HELPED = "gym:sample_envs:Helped-v0"
NOISY = "gym:sample_envs:Noisy-v0"
WALK = "gym:sample_envs:Walk-v0"


def has_ended(pid):
    # A process that has ended has no memory map, also before it is reaped.
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return not Path(f"/proc/{pid}/maps").read_text()
    return True


def test_a_worker_that_hangs_ends_with_a_parent_that_is_killed():
    words = [PROGRAM, "check-env", "gym:sample_envs:Echo-v0", PYTHON, "fault=hang"]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as parent:
        line = next(line for line in parent.stderr if line.startswith("hanging in"))
        parent.kill()
    wait_until(lambda: has_ended(line.split()[-1]))


@pytest.mark.parametrize("end", ["finish", "kill the learner", "terminate all"])
def test_environments_are_closed_however_a_run_ends(new_run, tmp_path, end):
    run = new_run(HELPED, f"env.args.folder={tmp_path}", "actors.count=1")
    if end == "finish":
        run.finish()
    else:
        process = run.start("total_frames=1e9", start_new_session=True)
        run.await_updates(1)
        assert list(tmp_path.glob("*.helper"))
        if end == "terminate all":
            os.killpg(process.pid, signal.SIGTERM)
        else:
            process.kill()
    wait_until(lambda: not list(tmp_path.glob("*.helper")))


def test_output_that_nobody_reads_changes_nothing(new_run):
    calm, broken, closed = (new_run(NOISY, "actors.count=1") for _ in range(3))
    calm.finish()
    process = broken.start(stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    process.stdout.close()
    assert process.wait() == 0
    subprocess.run(["sh", "-c", '"$@" <&- >&- 2>&-', "sh", PROGRAM, *closed.words], check=True)
    assert broken.weights() == closed.weights() == calm.weights()


def test_a_suspended_job_has_not_hung(new_run):
    limits = ["env.args.worker_timeout_s=8", "env.worker_timeout_s=8", "actors.count=1"]
    limits += ["actors.timeout_s=8", "actors.step_timeout_s=8", "env.worker_kind=process"]
    run = new_run(WALK, "env.args.pause=0.01", "env.workers=1", "total_frames=1e9", *limits)
    process = run.start(start_new_session=True)
    run.await_updates(1)
    time.sleep(0.1)  # Into the next round's steps.
    os.killpg(process.pid, signal.SIGSTOP)
    time.sleep(8.5)
    # Tandem first, so that it finds no answer.
    process.send_signal(signal.SIGCONT)
    time.sleep(0.3)
    os.killpg(process.pid, signal.SIGCONT)
    run.await_updates(2)
    assert not run.events("actor_lost")


def test_global_generators_and_hashes_are_seeded(new_run, monkeypatch):
    monkeypatch.delenv("PYTHONHASHSEED", raising=False)
    runs = [new_run(WALK, "env.args.source=numpy", f"actors.count={count}") for count in (0, 2)]
    for run in runs:
        run.finish()
    assert runs[0].weights() == runs[1].weights()
