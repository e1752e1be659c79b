"""What follows a first run, from Python: scores, videos, curricula and sweeps."""

import json

import gymnasium
import imageio.v2 as imageio
import numpy as np
import pytest
from pettingzoo.classic import tictactoe_v3

import tandem
import user_models
from runs import ONE_SHARD, ROUND, SMALL, digest, events, train
from user_envs import Lane


def frames(file):
    return [np.asarray(frame) for frame in imageio.get_reader(file)]


def test_evaluate_repeats_the_run_and_takes_its_options():
    run = train("run", **{"env.id": "Pendulum-v1", "eval.every_frames": ROUND})
    scores = tandem.evaluate(run, progress=False)
    assert scores["eval_return_ci_low"] == run.summary["eval_return_ci_low"]
    others = [
        {"seed": 1},
        {"sample": True},
        {"env": {"args": {"g": 2}}},
        {"env": "gym:Pendulum-v1"},
        {"eval": {"max_steps": 3}},
    ]
    for options in others:
        assert tandem.evaluate(run, **options)["eval_return_mean"] != scores["eval_return_mean"]
    best = json.loads((run.path / "best/summary.json").read_text())
    again = tandem.evaluate(run, best["episodes"], best=True)
    assert again["eval_return_mean"] == best["best_value"]
    with pytest.raises(tandem.ConfigError, match="only keys under env and eval"):
        tandem.evaluate(run, ppo={"epochs": 1})
    with pytest.raises(ValueError, match="takes no factory"):
        tandem.evaluate(run, env=Lane)


def test_a_video_has_each_frame_of_one_episode_from_one_instance(tmp_path):
    made = tmp_path / "made"
    run = train("run", env=Lane, **ONE_SHARD, **{"eval.video": "gif", "env.args.made": made})
    assert [frame[0, 0, 0] for frame in frames(run.path / "video.gif")] == [0, 20, 40, 60]
    assert 'src="video.gif"' in (run.path / "report.html").read_text()

    made.unlink()
    tandem.evaluate(run, 1)
    # One to play in, and one that is asked for masks.
    assert made.read_text() == "xx"
    tandem.evaluate(run, 1, video="new/cut.mp4", eval={"max_steps": 2})
    assert len(frames("new/cut.mp4")) == 3
    assert [file.name for file in (tmp_path / "new").iterdir()] == ["cut.mp4"]
    tandem.evaluate(
        run, 1, video="a.gif", env={"transforms": [{"id": "StepCounter", "max_steps": 1}]}
    )
    assert len(frames("a.gif")) == 2


@pytest.mark.parametrize(
    "env",
    [
        "Pendulum-v1",
        "CartPoleNoVelocity-v1",
        "gymvec:CartPole-v1",
        lambda **keys: tictactoe_v3.env(**keys),
    ],
)
def test_a_video_comes_from_the_librarys_own_renderer(env):
    tandem.evaluate(train("run", env=env, **ONE_SHARD), 1, video="a.gif", eval={"max_steps": 5})
    first, *_, last = frames("a.gif")
    assert (first[..., :3] != last[..., :3]).any()


def test_what_cannot_be_drawn_is_refused():
    with pytest.raises(tandem.ConfigError, match='nothing can draw "Spread-v0"'):
        train(**{"env.id": "Spread-v0", "eval.video": "gif"})
    run = train("run", env=lambda: gymnasium.make("CartPole-v1"), **ONE_SHARD)
    with pytest.raises(tandem.ConfigError, match='needs render_mode="rgb_array"'):
        tandem.evaluate(run, video="a.gif")
    with pytest.raises(tandem.ConfigError, match=r"must end with \.gif"):
        tandem.evaluate(run, video="a.txt")


def test_a_curriculum_in_python_repeats_with_an_actor_and_a_resume():
    stages = {"length": {"values": [3, 5], "above": 3, "episodes": 20}}
    keys = {"env": Lane, "curriculum": stages, "resume": True, **ONE_SHARD}
    calm = train("calm", **keys)
    assert calm.metrics["episode_length_mean"] == [3, 3, 5, 5]
    assert calm.summary["eval_return_mean"] == 5
    train("run", **keys, **{"total_frames": 3 * ROUND, "actors.count": 1})
    resumed = train("run", **keys)
    assert digest(resumed) == digest(calm)
    assert not events(resumed, "shard_restarted")


def test_a_python_model_is_fine_tuned_with_a_frozen_batch_norm():
    first = train("first", model=user_models.with_dropout)
    keys = {"init_from": first, "freeze": ["policy"], "seed": 1}
    second = train("second", model=user_models.with_dropout, **keys)
    assert (second.weights["policy"] == first.weights["policy"]).all()
    assert not (second.weights["value"] == first.weights["value"]).all()


def test_a_sweep_takes_code_of_the_users_and_goes_on_after_a_failure(tmp_path):
    vary = {"model.rate": [0.1, 2.0], "seed": [1]}
    options = {"model": user_models.with_dropout, "progress": False}
    good, bad = tandem.sweep(SMALL, vary, "sweep", **options)
    assert good["values"] == {"model.rate": 0.1, "seed": 1}
    alone = train(model=user_models.with_dropout, seed=1, **{"model.rate": 0.1})
    assert digest(tandem.Run(good["path"])) == digest(alone)
    assert "dropout probability" in bad["error"]
    assert "2 runs" in tandem.compare(["sweep", alone], "both.html").read_text()


def test_available_lists_what_there_is():
    found = tandem.available()
    assert "CartPole-v1" in found["environments"]
    assert found["keys"]["ppo.epochs"]["defaults"] == ["4"]


def test_a_damaged_line_of_metrics_costs_only_itself():
    run = train("run")
    file = run.path / "metrics.jsonl"
    file.write_bytes(b"\xff\0\0\0" + file.read_bytes()[4:])
    assert run.metrics["update"] == [2, 3, 4]
