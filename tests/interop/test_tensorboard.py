"""The real TensorBoard reads a run's event files."""

import json
import shutil

import pytest
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator
from tensorboard.plugins.hparams import metadata
from tensorboard.util.tensor_util import make_ndarray


def test_it_shows_the_metrics_and_forgets_what_a_resume_took_back(tandem, tmp_path):
    out = tmp_path / "run"
    train = ["train", "configs/cartpole_ppo.yaml", f"out={out}", "resume=true", "actors.count=0"]
    train += ["ppo.epochs=1", "eval.episodes=2", "checkpoint.every_frames=512"]
    tandem(*train, "total_frames=1536")
    for frames in (1024, 1536):
        shutil.rmtree(out / f"checkpoints/{frames:012}")
    tandem(*train, "total_frames=1024")

    events = EventAccumulator(str(out / "tensorboard"))
    events.Reload()
    lines = [json.loads(line) for line in (out / "metrics.jsonl").read_text().splitlines()]
    assert [line["frames"] for line in lines] == [256, 512, 768, 1024]
    wanted = {"episode_return_mean", "episode_length_mean", "loss", "entropy", "kl_approx"}
    wanted |= {"lag_mean", "wait_s", "update_s", "communicate_s"}
    assert wanted <= set(events.PluginTagToContent("scalars"))
    for tag in wanted:
        shown = [(event.step, make_ndarray(event.tensor_proto)) for event in events.Tensors(tag)]
        assert shown == [(line["frames"], pytest.approx(line[tag], 1e-6)) for line in lines]

    summary = json.loads((out / "summary.json").read_text())
    (last,) = events.Tensors("final/eval_return_mean")
    assert (last.step, make_ndarray(last.tensor_proto)) == (1024, summary["eval_return_mean"])
    content = events.PluginTagToContent("hparams")[metadata.SESSION_START_INFO_TAG]
    hyperparameters = metadata.parse_session_start_info_plugin_data(content).hparams
    assert hyperparameters["optimizer.lr"].number_value == 0.001
    assert hyperparameters["env.id"].string_value == "CartPole-v1"
