"""`gymvec:ID` gives true episodes in each reset mode: their last observation, and no extra step."""

import numpy as np
import pytest
from program import check_env, rollout

COUNTERS = "gymvec:vector_envs:Counters-v0"
CARTPOLES = "gymvec:vector_envs:CartPoles-v0"
SIZE = ["--envs", "3", "--steps", "40"]
KEYS = ["observation", "action", *(f"next/{key}" for key in ("observation", "reward", "truncated"))]
MODES = ["NextStep", "SameStep", "Disabled"]


def test_gymnasiums_own_give_what_single_environments_give(tmp_path):
    words = ["max_episode_steps=14", *SIZE]
    single = rollout(tmp_path / "single", "gym:CartPole-v1", *words)
    assert single("next/terminated").any()
    assert single("next/truncated").any()
    for kind, mode in [*(("sync", mode) for mode in MODES), ("async", "SameStep")]:
        how = [f"kind={kind}", f"mode={mode}"]
        read = rollout(tmp_path / "vector", CARTPOLES, *how, *words)
        assert all(np.array_equal(read(key), single(key)) for key in KEYS), how


@pytest.mark.parametrize("wrapper", ["RecordEpisodeStatistics", "DictInfoToList"])
def test_a_vector_wrapper_sees_whole_episodes(new_run, wrapper):
    run = new_run(CARTPOLES, "env.args.mode=NextStep", f"env.args.wrapper={wrapper}")
    run.finish()
    lines = [line for line in run.lines("metrics.jsonl") if line["episodes"]]
    assert lines
    assert all(line["episode_return_mean"] == line["episode_length_mean"] for line in lines)
    if wrapper == "RecordEpisodeStatistics":
        assert all(line["info/episode/l"] == line["episode_length_mean"] for line in lines)


def test_gymnasiums_numpy_cartpole_has_no_invented_step(tmp_path):
    read = rollout(tmp_path / "out", "gymvec:CartPole-v1", *SIZE)
    ends = read("next/terminated")[..., 0]
    assert ends.any()
    assert (read("next/reward") == 1).all()
    assert (abs(read("next/observation")[ends][:, 2]) > 0.2).all()
    assert (abs(read("observation")[:, 1:][ends[:, :-1]]) <= 0.05).all()


@pytest.mark.parametrize(
    ("options", "rows"),
    [
        (["mode=NextStep"], 1),
        (["mode=NextStep", "reset_mask=true"], 2),
        (["mode=SameStep"], 2),
        (["mode=Disabled", "reset_mask=true"], 2),
    ],
)
def test_a_users_own_gives_whole_episodes(new_run, tmp_path, options, rows):
    read = rollout(tmp_path / "out", COUNTERS, *options, *SIZE)
    now, after, ends = read("observation"), read("next/observation"), read("next/done")[..., 0]
    assert np.array_equal(after, now + np.array([1, 0]))
    assert np.array_equal(read("next/reward"), after[..., :1])
    assert np.array_equal(now[:, 1:, 0], np.where(ends, 0, after[..., 0])[:, :-1])
    assert ends.sum() > 20

    # This ends episodes that the environment has not ended.
    transforms = "env.transforms=[{id: StepCounter, max_steps: 4}]"
    run = new_run(COUNTERS, *(f"env.args.{option}" for option in options), transforms)
    run.finish()
    lines = run.lines("metrics.jsonl")
    assert all(3 <= line["episode_length_mean"] == line["info/count"] <= 4 for line in lines)
    assert max(line["info/rows"] for line in lines) <= rows
    assert rows == 1 or lines[0]["info/rows"] > 1


@pytest.mark.parametrize("mode", MODES)
def test_rows_that_frame_skip_leaves_idle_stay_true(new_run, mode):
    words = ["env.transforms=FrameSkip", "env.args.max_episode_steps=13"]
    runs = [new_run("gym:CartPole-v1", *words), new_run(CARTPOLES, *words, f"env.args.mode={mode}")]
    if mode == "SameStep":
        runs.append(new_run(CARTPOLES, *words, f"env.args.mode={mode}", "env.workers=2"))
    for run in runs:
        run.finish()
    assert len({run.weights() for run in runs}) == 1


@pytest.mark.parametrize(
    "env",
    [
        [
            "gymvec:task_envs:Board-v0",
            "env.args.via=method",
            "env.args.blocks=true",
            "unroll_length=15",
        ],
        ["gymvec:CartPole-v1", "env.args.vectorization_mode=async"],
        [COUNTERS, "env.args.mode=SameStep", "env.args.states=true", "unroll_length=8"],
        [COUNTERS, "env.args.mode=SameStep", "env.python.split_vector=true"],
    ],
    ids=["masked", "async", "state calls", "split"],
)
def test_a_resumed_run_ends_as_an_unbroken_one(new_run, env):
    resumed, unbroken = new_run(*env, "actors.count=1"), new_run(*env)
    resumed.finish("total_frames=120")
    resumed.finish("resume=true", "actors.count=0")
    unbroken.finish()
    assert not resumed.events("shard_restarted")
    assert resumed.weights() == unbroken.weights()


def test_the_check_replays_rows_of_unequal_length_or_says_that_it_cannot():
    assert (
        "It has snapshots"
        in check_env("gymvec:task_envs:Board-v0", "blocks=true", "--steps", "30").stdout
    )
    assert "It has no snapshots" in check_env(COUNTERS, "mode=SameStep", "--steps", "30").stdout


@pytest.mark.parametrize(
    ("words", "status", "complaint"),
    [
        ([COUNTERS, "mode=SameStep", "final_obs=false"], 1, 'must be in info["final_obs"]'),
        ([COUNTERS, "mode=SameStep", "num_envs=2"], 2, "set env.envs_per_shard"),
        (["gymvec:CartPol-v1"], 2, "Did you mean: `CartPole`"),
        (["gymvec:sample_envs:Gives-v0", "seen=(0.0, nan)"], 1, "has the value nan"),
        (["gymvec:sample_envs:Gives-v0", "reward=inf"], 1, "the reward is inf"),
    ],
)
def test_a_failure_names_its_cause(words, status, complaint):
    assert complaint in check_env(*words, status=status).stderr


def test_ale_pys_own_gives_the_same_episodes_in_both_modes(tmp_path):
    words = ["gymvec:ale_py:ALE/Pong-v5", "max_num_frames_per_episode=120", "--envs", "2"]
    words += ["img_height=12", "img_width=12", "noop_max=9", "--steps", "34"]
    first, second = (
        rollout(tmp_path / mode, *words, f"autoreset_mode={mode}") for mode in MODES[:2]
    )
    ends = first("next/done")[..., 0]
    assert ends.any(axis=1).all()
    assert all(np.array_equal(first(key), second(key)) for key in KEYS)
    # Each step adds one frame to the stack, an episode's last step too.
    assert np.array_equal(first("next/observation")[:, :, :3], first("observation")[:, :, 1:])


def test_envpool_gives_whole_episodes_that_follow_from_the_seed(tmp_path):
    pytest.importorskip("envpool")
    reads = [
        rollout(tmp_path / f"{i}", "gymvec:envpool:CartPole-v1", *SIZE, "--seed", seed)
        for i, seed in enumerate("001")
    ]
    ends = reads[0]("next/terminated")[..., 0]
    assert ends.any()
    assert (reads[0]("next/reward") == 1).all()
    assert (abs(reads[0]("next/observation")[ends][:, 2]) > 0.2).all()
    starts = [read("observation")[:, 0].tobytes() for read in reads]
    assert starts[0] == starts[1] != starts[2]
