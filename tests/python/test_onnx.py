"""onnxruntime acts as Tandem does."""

import importlib
import json
import shutil

import gymnasium
import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from gymnasium import spaces
from torch import nn

import tandem
import user_models
from runs import COMMAND, ONE_SHARD, REPLAY, ROOT, python, train
from user_envs import Noise

ROWS = 5
# So that the actions differ from row to row.
STRONG = {"optimizer": {"lr": 0.02}}
IMAGE = spaces.Box(0, 255, (20, 24, 3), np.uint8)
VECTOR = spaces.Box(-3, 3, (4,))
MIXED = spaces.Dict(
    pick=spaces.Discrete(3, start=-1),
    push=spaces.Box(2, 6, (2, 2)),
    pair=spaces.MultiDiscrete([2, 4]),
    lamp=spaces.MultiBinary(2),
)
NESTED = spaces.Dict(
    kind=spaces.Discrete(4, start=3),
    word=spaces.Discrete(300),
    near=spaces.Dict(count=spaces.Box(0, 9, (2,), np.int16), on=spaces.MultiBinary(3)),
    secret=VECTOR,
)


def flat(name, value):
    if not isinstance(value, dict):
        return {name: value}
    return {k: v for key, part in value.items() for k, v in flat(f"{name}/{key}", part).items()}


def stacked(rows):
    if isinstance(rows[0], dict):
        return {key: stacked([row[key] for row in rows]) for key in rows[0]}
    return np.stack(rows)


class Deployed:
    def __init__(self, folder, rows):
        onnx.checker.check_model(folder / "policy.onnx", full_check=True)
        self.session = onnxruntime.InferenceSession(folder / "policy.onnx")
        self.outputs = [each.name for each in self.session.get_outputs()]
        graph = onnx.load(folder / "policy.onnx").graph
        self.inputs = {}
        for each in graph.input:
            kind = each.type.tensor_type
            shape = [rows, *(dim.dim_value for dim in kind.shape.dim[1:])]
            self.inputs[each.name] = np.zeros(
                shape, onnx.helper.tensor_dtype_to_np_dtype(kind.elem_type)
            )
        self.state = [name for name in self.inputs if name.startswith("state/")]

    def act(self, given, starting):
        for name in self.state:
            self.inputs[name][starting] = 0
        for name in self.inputs.keys() - self.state:
            self.inputs[name] = given[name].astype(self.inputs[name].dtype)
        results = dict(zip(self.outputs, self.session.run(None, self.inputs), strict=True))
        self.inputs |= {name: results.pop(f"next_{name}") for name in self.state}
        return results


def check_acts_alike(folder, env):
    """Gives the names of the inputs."""
    ours, theirs = tandem.load(folder, ROWS), Deployed(folder, ROWS)
    env.reset(seed=0)
    rng, taken = np.random.default_rng(0), []
    for step in range(12):
        starting = rng.random(ROWS) < (1 if step == 0 else 0.25)
        seen, info = (
            stacked(part) for part in zip(*(env.show() for _ in range(ROWS)), strict=True)
        )
        ours.reset(starting)
        wanted = flat("action", ours.act(seen, info))
        named = {k.removeprefix("/"): v for k, v in flat("", seen).items()}
        given = theirs.act({**flat("observation", seen), **named, **info}, starting)
        assert given.keys() == wanted.keys()
        for name, action in wanted.items():
            np.testing.assert_allclose(given[name], action, rtol=1e-4, atol=2e-5, err_msg=name)
        taken += list(np.concatenate([each.reshape(ROWS, -1) for each in given.values()], 1))
    assert len(np.unique(taken, axis=0)) > 1
    return set(theirs.inputs)


def exported(spaces_, transforms=(), **keys):
    keys = {**ONE_SHARD, **STRONG, "env.transforms": list(transforms), **keys}
    run = train("run", env=lambda: Noise(*spaces_), **keys)
    return tandem.export(run, "policy", onnx=True), Noise(*spaces_)


ON_OBSERVATION = {"in_keys": ["observation"]}
CASES = {
    "mlp": (
        (VECTOR, spaces.Box(-2, 7, (2,))),
        ["RunningObservationNorm", "RunningReturnNorm", "ActionRescaling", "StepCounter"],
        {"model": {"activation": "gelu", "layer_norm": True}},
        {"observation"},
    ),
    "lstm_with_a_mask": (
        (VECTOR, spaces.Discrete(3), True),
        [{"id": "ObservationNorm", "loc": 1, "scale": 2}],
        {"model": {"recurrent": "lstm", "activation": "silu", "trunk_hidden": [8]}},
        {
            "observation",
            "action_mask",
            "state/started",
            "state/recurrent_state_h",
            "state/recurrent_state_c",
        },
    ),
    "convnet_with_stacked_frames": (
        (spaces.Box(0, 255, (1, 16, 16), np.uint8), spaces.Box(-9, 9, (2,))),
        [{"id": "FrameSkip", "frames": 2}, {"id": "CatFrames", "frames": 3, "dim": -3}],
        {},
        {"observation", "state/started", "state/transforms/2/0/state"},
    ),
    "resized_residual_gru": (
        (IMAGE, spaces.Box(-9, 9, (2,))),
        [{"id": name, **ON_OBSERVATION} for name in ("ToTensorImage", "GrayScale")]
        + [{"id": "Resize", "height": 9, "width": 13, **ON_OBSERVATION}, "ActionClipping"],
        {
            "model": {
                "residual": True,
                "layer_norm": True,
                "recurrent": "gru",
                "conv_activation": "elu",
                "conv": [{"channels": 4}],
                "conv_features": 8,
            }
        },
        {"observation", "state/started", "state/recurrent_state"},
    ),
    "mixed_action_and_privileged_critic": (
        (NESTED, MIXED),
        [],
        {"model.actor.inputs": ["kind", "word", "near/count", "near/on"]},
        {"kind", "word", "near/count", "near/on"},
    ),
    "dueling_dqn_on_combinations": (
        (VECTOR, spaces.MultiDiscrete([2, 3], start=[1, 5])),
        [],
        {"algorithm": "dqn", "replay": REPLAY, "model.dueling": True, "optimizer": {"lr": 1e-4}},
        {"observation"},
    ),
    "masked_dqn": (
        (VECTOR, spaces.Discrete(3), True),
        [],
        {"algorithm": "dqn", "replay": REPLAY},
        {"observation", "action_mask"},
    ),
    "masked_r2d2": (
        (VECTOR, spaces.Discrete(3), True),
        [],
        {
            "algorithm": "r2d2",
            "replay": REPLAY,
            "model.recurrent": "gru",
            "r2d2": {"sequence_length": 4, "n_steps": 2},
        },
        {"observation", "action_mask", "state/started", "state/recurrent_state"},
    ),
    "td3": (
        (VECTOR, spaces.Box(2, 6, (2, 2))),
        [],
        {"algorithm": "td3", "replay": REPLAY, "model.hidden": [16]},
        {"observation"},
    ),
    "sac": (
        (VECTOR, spaces.Box(2, 6, (2, 2))),
        [],
        {"algorithm": "sac", "replay": REPLAY, "model.hidden": [16]},
        {"observation"},
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_a_built_in_model_acts_alike(name):
    spaces_, transforms, keys, inputs = CASES[name]
    assert check_acts_alike(*exported(spaces_, transforms, **keys)) == inputs


def attention(specs):
    def side(outputs):
        encoder = nn.TransformerEncoderLayer(2, 1, 8, batch_first=True)
        return nn.Sequential(nn.Unflatten(1, (4, 2)), encoder, nn.Flatten(), nn.Linear(8, outputs))

    return side(2), side(1)


@pytest.mark.parametrize(
    ("model", "taken", "transforms"),
    [
        (
            attention,
            spaces.Box(-9, 9, (2,)),
            [{"id": "CatFrames", "frames": 2}, "RunningObservationNorm"],
        ),
        (user_models.recurrent, spaces.Discrete(5), []),
    ],
)
def test_a_python_model_goes_through_torch_onnx(model, taken, transforms):
    check_acts_alike(*exported((VECTOR, taken), transforms, model=model, optimizer={"lr": 1e-3}))


class Branching(nn.Linear):
    def forward(self, x):
        return super().forward(x if torch.all(x > 0) else -x)


def test_what_cannot_be_exported_is_named_and_the_older_export_stays():
    kept = tandem.export(train("plain"), "policy", onnx=True) / "policy.onnx"
    before = kept.read_bytes()
    run = train("run", model=lambda specs: (Branching(4, 2), nn.Linear(4, 1)))
    with pytest.raises(tandem.ConfigError, match="cannot translate Branching"):
        tandem.export(run, "policy", onnx=True)
    assert kept.read_bytes() == before
    assert not (tandem.export(run, "policy") / "policy.onnx").exists()
    kept.write_bytes(b"the user's own")
    with pytest.raises(tandem.ConfigError, match="holds something other than an export"):
        tandem.export(run, "policy")


def test_the_score_in_gymnasium_is_the_same():
    run = tandem.train(
        "pendulum_ppo", "run", progress=False, actors={"count": 0}, total_frames=100_000
    )
    python(*COMMAND[1:], "export", "run", "--out", "policy", "--onnx")
    printed = python(ROOT / "examples/onnx_policy.py", "policy/policy.onnx", "Pendulum-v1").stdout
    policy, env, total = tandem.load(run), gymnasium.make("Pendulum-v1"), 0.0
    for seed in range(10):
        seen, _ = env.reset(seed=seed)
        for _ in range(200):
            seen, reward, *_ = env.step(policy.act(seen))
            total += reward
    assert float(printed.split()[-1]) == pytest.approx(total / 10, rel=1e-3)
    assert total / 10 > -500


def test_it_needs_no_simulator(tmp_path, monkeypatch):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/licensed.py").write_text(
        "import gymnasium\ndef make():\n    return gymnasium.make('CartPole-v1')\n"
    )
    monkeypatch.syspath_prepend(tmp_path / "lib")
    train("run", env=importlib.import_module("licensed").make, **ONE_SHARD)
    shutil.rmtree(tmp_path / "lib")
    (checkpoint,) = (tmp_path / "run/checkpoints").iterdir()
    python(*COMMAND[1:], "export", checkpoint, "--out", "policy", "--onnx")
    assert set(Deployed(tmp_path / "policy", 1).inputs) == {"observation"}
    assert json.loads((tmp_path / "policy/policy.json").read_text())["env"]["spaces"]


def test_each_group_of_agents_has_its_own(tmp_path):
    keys = {"env.id": "Spread-v0", "agents": {"share": False, "critic": "state"}, **STRONG}
    folder = tandem.export(train("run", **keys), "policy", onnx=True)
    seen = np.random.default_rng(0).normal(size=(ROWS, 18)).astype(np.float32)
    for agent in ("agent_0", "agent_2"):
        given = Deployed(folder / agent, ROWS).act({"observation": seen}, [])["action"]
        assert given.tolist() == tandem.load(folder, ROWS, agent=agent).act(seen).tolist()
