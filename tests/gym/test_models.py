"""The built-in models on Python's spaces, and the paths that the shipped configs take."""

import json

import pytest
from program import PYTHON, rollout, tandem


def test_ppo_learns_a_nested_action_of_every_kind(new_run):
    words = ["total_frames=4096", "ppo.epochs=4", "optimizer.lr=0.01", "eval.episodes=20"]
    run = new_run("gym:task_envs:Orders-v0", *words)
    run.finish()
    assert run.summary()["eval_return_mean"] == 1


@pytest.mark.parametrize("binary", ["false", "true"])
def test_a_plain_mask_is_for_the_only_part_that_can_have_one(new_run, tmp_path, binary):
    run = new_run("gym:task_envs:Shop-v0", f"env.args.binary={binary}", "total_frames=256")
    run.finish()
    assert run.summary()["eval_return_mean"] == 1
    rollout(tmp_path / "random", "gym:task_envs:Shop-v0", f"binary={binary}")


@pytest.mark.parametrize(
    ("config", "general"),
    [
        ("bench/w12", []),
        ("lunarlander_ppo", []),
        ("minigrid_ppo", []),
        ("pong_fast_ppo", ['ConvNet that writes "features"']),
        ("pong_ppo", ['ConvNet that writes "features"']),
    ],
)
def test_a_shipped_config_takes_its_path(tmp_path, config, general):
    tiny = ["total_frames=1", "unroll_length=16", "env.shards=1", "env.envs_per_shard=2"]
    quick = ["actors.count=0", "eval.episodes=1", "eval.max_steps=1", f"env.args.{PYTHON}"]
    tandem("train", f"configs/{config}.yaml", f"out={tmp_path}", *tiny, *quick)
    events = map(json.loads, (tmp_path / "events.jsonl").read_text().splitlines())
    found = {
        event["part"]: [entry["what"] for entry in event["general"]]
        for event in events
        if event["event"] == "execution"
    }
    assert found == {"collect": general, "update": general}
