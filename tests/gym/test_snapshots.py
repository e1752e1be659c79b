"""A Python environment's episodes go on after a lost actor or a resume, or the run says why not."""

import os
import signal

import pytest
from program import FRAMES_PER_ROUND, check_env, wait_until

WALK = "gym:sample_envs:Walk-v0"
SAVED = "gym:sample_envs:SavedWalk-v0"
# The last wrapper rules out a replay from the seed, which leaves the emulator's state.
PONG = [
    "gym:ale_py:ALE/Pong-v5",
    "env.args.frameskip=1",
    "env.args.max_episode_steps=220",
    "env.args.wrappers=[{id: AtariPreprocessing, screen_size: 20}, "
    "{id: FrameStackObservation, stack_size: 4}, {id: 'spies:PaysForResets'}]",
]


@pytest.mark.parametrize(
    "env",
    [
        ["gym:LunarLander-v3", "env.transforms=[RunningObservationNorm, RunningReturnNorm]"],
        ["gym:minigrid:MiniGrid-DoorKey-5x5-v0", "env.args.max_steps=40"],
        PONG,
    ],
    ids=["LunarLander", "MiniGrid", "Pong"],
)
def test_killed_actors_and_a_killed_learner_leave_the_weights_as_they_are(new_run, env):
    stormy = new_run(*env, "actors.count=2", f"checkpoint.every_frames={3 * FRAMES_PER_ROUND}")
    stormy.start("total_frames=1e9")
    stormy.await_updates(5)
    for joined in stormy.events("actor_joined"):
        os.kill(joined["pid"], signal.SIGKILL)
    wait_until(lambda: len(stormy.events("actor_lost")) == 2)
    stormy.await_updates(5)
    stormy.kill()
    end = f"total_frames={(stormy.updates() + 4) * FRAMES_PER_ROUND}"
    stormy.finish(end, "resume=true")
    calm = new_run(*env, end)
    calm.finish()
    assert stormy.events("resumed")
    assert not stormy.events("shard_restarted")
    assert stormy.weights() == calm.weights()


def resumed(new_run, words, frames=128):
    run = new_run(*words)
    run.finish(f"total_frames={frames}")
    run.finish(f"total_frames={2 * frames}", "resume=true")
    return run


APART = ["env.workers=2", "env.worker_kind=process", "env.shards=1"]
# One row, whose episode is past the limit of 10,000 steps at the checkpoint.
LONG = ["env.args.length=0", "env.shards=1", "env.envs_per_shard=1", "unroll_length=5001"]


@pytest.mark.parametrize(
    ("words", "frames"),
    [
        ([WALK, "env.args.source=numpy_at_reset"], 128),
        ([WALK, "env.transforms=[FrameSkip]", *APART], 128),
        ([SAVED, "env.args.wrappers=RecordEpisodeStatistics", *LONG], 10_002),
        ([SAVED, "env.args.max_episode_steps=21"], 128),
        ([SAVED, "env.args.forgets=true"], 128),
    ],
    ids=["global resets", "workers", "long with state", "wrapper's state", "incomplete state"],
)
def test_a_resumed_run_ends_as_an_unbroken_one(new_run, words, frames):
    run = resumed(new_run, words, frames)
    unbroken = new_run(*words)
    unbroken.finish(f"total_frames={2 * frames}")
    assert not run.events("shard_restarted")
    assert run.weights() == unbroken.weights()


@pytest.mark.parametrize(
    ("words", "frames", "reason"),
    [
        ([WALK, "env.args.source=system"], 128, "gave other observations"),
        ([WALK, "env.args.source=system", "actors.count=1", *APART], 128, "gave other"),
        ([WALK, "env.args.source=numpy"], 128, "draw from a global random generator"),
        ([WALK, "env.args.wrappers=NormalizeReward"], 128, "gave other observations"),
        ([WALK, *LONG], 10_002, "no snapshot"),
    ],
    ids=["unseeded", "unseeded on an actor", "global steps", "stateful wrapper", "too long"],
)
def test_episodes_that_do_not_replay_restart_and_the_run_says_why(new_run, words, frames, reason):
    run = resumed(new_run, words, frames)
    restarts = run.events("shard_restarted")
    assert restarts
    assert all(reason in event["reason"] for event in restarts)
    # Whole episodes only: none is a piece of one and a piece of another.
    assert {line["episode_length_mean"] for line in run.lines("metrics.jsonl")} <= {None, 27}


def test_a_replay_that_is_too_slow_is_given_up(new_run):
    run = new_run(WALK, "env.args.pause=0.05", "env.args.length=0", "env.shards=1")
    run.finish("total_frames=96")
    run.finish("total_frames=128", "resume=true", "env.args.worker_timeout_s=8")
    assert "half of worker_timeout_s" in run.events("shard_restarted")[0]["reason"]


def test_the_check_says_why_an_environment_has_no_snapshots():
    said = check_env(WALK, "source=numpy", "--steps", "30", "--envs", "1").stdout
    assert "It has no snapshots" in said
    assert "global random generator" in said
