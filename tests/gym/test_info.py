"""The numbers in `info` reach the user, and the true score does under any wrapper."""

import json

import pytest
from program import check_env, tandem
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

GAME = "gym:task_envs:Game-v0"
WHOLE = ["env.info_sums=cost", "eval.max_steps=99", "eval.episodes=5"]
EXPECTED = {"level": 3, "cost": 6, "steps": 12, "lives": 0, "early": 2, "won": 1, "prize": 0.75}
LUCK = "deep/<b>luck"


def infos(run):
    return [
        {key.removeprefix("info/"): value for key, value in line.items() if key.startswith("info/")}
        for line in run.lines("metrics.jsonl")
    ]


def without_luck(info):
    assert 0 < info[LUCK] < 1
    return {name: value for name, value in info.items() if name != LUCK}


def test_numbers_reach_every_record(new_run):
    run = new_run(GAME, *WHOLE, "eval.every_frames=256", "env.info_sums=[cost, kost]")
    assert 'env.info_sums has "kost", which no episode' in run.finish().stderr
    assert [without_luck(info) for info in infos(run)] == [EXPECTED] * 4
    assert without_luck(run.summary()["eval_info"]) == EXPECTED
    assert run.lines("metrics.jsonl")[-1]["eval_info/cost"] == 6
    assert json.loads(tandem("eval", run.folder).stdout)["eval_info"] == run.summary()["eval_info"]
    assert "inputs: [observation]" in (run.folder / "config.yaml").read_text()
    assert "<figcaption>info/deep/&lt;b&gt;luck<" in (run.folder / "report.html").read_text()
    (events,) = run.folder.rglob("events.out.*")
    board = EventAccumulator(str(events)).Reload()
    assert [point.value for point in board.Scalars("info/cost")] == [6] * 4


def test_they_are_the_same_for_any_actors_workers_and_resume(new_run):
    calm = new_run(GAME, *WHOLE, "log.every_updates=4")
    calm.finish()
    apart = ["actors.count=2", "env.workers=2", "env.worker_kind=process", "log.every_updates=1"]
    resumed = new_run(GAME, *WHOLE, *apart)
    resumed.finish("total_frames=64")
    resumed.finish("resume=true", "actors.count=0", "env.worker_kind=thread")
    assert resumed.weights() == calm.weights()
    assert [without_luck(info) for info in infos(resumed)] == [EXPECTED] * 4
    episodes = [line["episodes"] for line in resumed.lines("metrics.jsonl")]
    total = sum(info[LUCK] * episodes[i] for i, info in enumerate(infos(resumed)))
    assert total / sum(episodes) == pytest.approx(infos(calm)[0][LUCK])


@pytest.mark.parametrize(
    "env",
    [
        [GAME, "env.args.wrappers=task_envs:Lives"],
        ["gym:task_envs:WrappedGame-v0"],
        ["gymvec:task_envs:WrappedGame-v0", "env.args.vector_kwargs.autoreset_mode=SameStep"],
    ],
    ids=["listed", "in the entry point", "vector"],
)
def test_wrappers_do_not_hide_the_true_score(new_run, env):
    run = new_run(*env, *WHOLE)
    run.finish("total_frames=64")
    run.finish("resume=true")
    true = {**EXPECTED, "true_return": 60, "true_length": 12}
    assert not run.events("shard_restarted")
    assert {line["episode_return_mean"] for line in run.lines("metrics.jsonl")} == {4}
    assert [without_luck(info) for info in infos(run)] == [true] * 4
    assert without_luck(run.summary()["eval_info"]) == true


def test_the_check_lets_a_game_go_on_at_a_reset():
    done = check_env("gym:task_envs:WrappedGame-v0", "--steps", "30")
    assert "It has snapshots" in done.stdout
    assert "WARN" not in done.stderr
