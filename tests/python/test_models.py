"""The user's modules under the stock algorithms."""

import functools

import gymnasium
import numpy as np
import pytest
import torch
from tensordict.nn import NormalParamExtractor, TensorDictModule, TensorDictSequential
from torch import nn
from torchrl import modules

import tandem
from runs import REPLAY, ROUND, SMALL, digest, events, general, train
from user_models import Opaque, mlp, recurrent, with_dropout
from user_simulators import Walk

PENDULUM = {"env": "Pendulum-v1"}


def parameters(run):
    return torch.cat([each.flatten() for each in run.weights.values(True, True)])


def layers(activation, norm):
    middle = [nn.LayerNorm(8)] if norm else []
    return lambda inputs, outputs: nn.Sequential(
        nn.Flatten(),
        nn.Sequential(nn.Linear(inputs, 8), *middle, activation()),
        nn.Linear(8, outputs),
    )


@pytest.mark.parametrize("norm", [False, True])
@pytest.mark.parametrize("activation", [nn.Tanh, nn.ReLU, nn.ELU, nn.SiLU, nn.GELU])
def test_an_mlp_runs_on_the_kernels_and_learns_as_it_would_in_python(activation, norm):
    make = layers(activation, norm)
    fast = train(model=lambda _: (make(4, 2), make(4, 1)), total_frames=ROUND)
    slow = train(model=lambda _: (Opaque(make(4, 2)), Opaque(make(4, 1))), total_frames=ROUND)
    assert not general(fast)
    assert len(general(slow)) == 2
    torch.testing.assert_close(parameters(fast), parameters(slow), atol=2e-5, rtol=0)


def hooked():
    layer = nn.Linear(4, 2)
    layer.register_forward_hook(lambda _, __, output: output * 2)
    return layer


@pytest.mark.parametrize(
    "make",
    [
        hooked,
        lambda: nn.Linear(4, 2, bias=False),
        lambda: mlp(4, 2, lambda: nn.ELU(0.5)),
        lambda: mlp(4, 2, lambda: nn.GELU("tanh")),
        lambda: nn.Sequential(mlp(4, 4), nn.ReLU(), nn.Linear(4, 2)),
        lambda: nn.Sequential(nn.Linear(4, 4), nn.Linear(4, 2)),
        lambda: nn.Sequential(nn.Linear(4, 4), nn.Tanh(), nn.LayerNorm(4), nn.Linear(4, 2)),
        lambda: nn.utils.parametrizations.weight_norm(nn.Linear(4, 2)),
    ],
)
def test_what_only_resembles_an_mlp_runs_in_python(make):
    (what,) = general(train(model=lambda _: (make(), mlp(4, 1)), total_frames=ROUND))
    assert "logits" in what


@pytest.mark.parametrize("key", ["logits", "probs"])
def test_torchrls_categorical_actor_scores_as_torch_does_and_on_logits_needs_no_python(key):
    network = mlp(4, 2) if key == "logits" else nn.Sequential(mlp(4, 2), nn.Softmax(-1))
    actor = modules.ProbabilisticActor(
        TensorDictModule(network, ["observation"], [key]),
        [key],
        distribution_class=torch.distributions.Categorical,
    )
    rollout = next(iter(tandem.DistributedCollector(SMALL, actor)))
    expected = actor.get_dist(rollout.clone()).log_prob(rollout["action"]).detach()
    torch.testing.assert_close(rollout["action_log_prob"], expected)
    assert bool(general(train(model=lambda _: (actor, mlp(4, 1))))) == (key == "probs")


def squashed_actor():
    both = nn.Sequential(mlp(3, 2), NormalParamExtractor())
    return modules.ProbabilisticActor(
        TensorDictModule(both, ["observation"], ["loc", "scale"]),
        in_keys=["loc", "scale"],
        distribution_class=modules.TanhNormal,
        distribution_kwargs={"low": -2, "high": 2},
    )


def keyed_critic():
    return modules.ValueOperator(Opaque(mlp(4, 1)), ["observation", "action"])


def torchrl_lstm(_):
    memory = modules.LSTMModule(input_size=4, hidden_size=8, in_key="observation", out_key="memory")
    heads = [("logits", 2), ("state_value", 1)]
    return [
        TensorDictSequential(memory, TensorDictModule(nn.Linear(8, width), ["memory"], [key]))
        for key, width in heads
    ]


def recurrent_values(_):
    state = ("next", "h")
    return TensorDictSequential(
        TensorDictModule(nn.GRUCell(4, 8), ["observation", "h"], [state]),
        TensorDictModule(nn.Linear(8, 2), [state], ["action_value"]),
    )


def shared_trunk(_):
    trunk = mlp(4, 8)
    return [nn.Sequential(trunk, nn.Tanh(), nn.Linear(8, width)) for width in (2, 1)]


DQN = {"algorithm": "dqn", "replay": REPLAY, "dqn": {"target_every_steps": 5}}
R2D2 = {"algorithm": "r2d2", "replay": REPLAY, "r2d2": {"sequence_length": 4, "n_steps": 2}}
SAC = {"algorithm": "sac", "replay": REPLAY, **PENDULUM}
CASES = {
    "dropout": (with_dropout, {}),
    "shared": (shared_trunk, {}),
    "means": (lambda _: (Opaque(mlp(3, 1)), mlp(3, 1)), PENDULUM),
    "distribution": (lambda _: (squashed_actor(), modules.ValueOperator(mlp(3, 1))), PENDULUM),
    "recurrent": (recurrent, {}),
    "lstm": (torchrl_lstm, {}),
    "impala": (recurrent, {"algorithm": "impala", "schedule": {"lag": 1}}),
    "dqn": (lambda specs: with_dropout(specs)[0], DQN),
    "dqn_mlp": (lambda _: mlp(4, 2), DQN),
    "dqn_keyed": (lambda _: TensorDictModule(mlp(4, 2), ["observation"], ["action_value"]), DQN),
    "sac": (lambda _: (mlp(3, 2), mlp(4, 1), Opaque(mlp(4, 1))), SAC),
    "td3": (lambda _: (mlp(3, 1), mlp(4, 1), Opaque(mlp(4, 1))), SAC | {"algorithm": "td3"}),
    "pqn": (lambda specs: with_dropout(specs)[0], {"algorithm": "pqn", "pqn": {"minibatches": 2}}),
    "r2d2": (recurrent_values, R2D2),
    "sac_keyed": (lambda _: (squashed_actor(), keyed_critic(), keyed_critic()), SAC),
}


@pytest.mark.parametrize("case", CASES)
def test_every_weight_is_trained_and_a_resume_changes_none(case):
    model, keys = CASES[case]
    before = train("run", model=model, total_frames=2 * ROUND, **keys).weights
    resumed = train("run", model=model, resume=True, **keys)
    assert digest(resumed) == digest(train(model=model, **keys))
    for key, after in resumed.weights.items(True, True):
        assert "parameters" not in key or not torch.equal(after, before[key]), key
    env = gymnasium.make(keys.get("env", "CartPole-v1"))
    assert env.action_space.contains(tandem.load(resumed).act(env.reset(seed=0)[0]))


def test_a_buffer_that_is_assigned_to_is_saved():
    weights = train(model=with_dropout, total_frames=ROUND).weights
    # 4 epochs of 4 minibatches.
    assert weights["policy", "buffers", "actor", "3", "calls"] == 16


def test_frozen_layers_stay_as_they_are_and_the_factorys_own_modules_are_not_touched():
    frozen = nn.Sequential(nn.Linear(4, 4), nn.BatchNorm1d(4)).eval().requires_grad_(False)
    pair = nn.Sequential(frozen, mlp(4, 2)), mlp(4, 1)
    first = pair[1][0].weight.clone()
    weights = train(model=lambda _: pair).weights["policy"]
    assert torch.equal(weights["parameters", "actor", "0", "0", "weight"], frozen[0].weight)
    assert not weights["buffers", "actor", "0", "1", "running_mean"].any()
    assert torch.equal(pair[1][0].weight, first)


def test_a_module_may_change_its_input_in_place():
    def make(in_place):
        return lambda _: (nn.Sequential(nn.ReLU(in_place), mlp(4, 2)), mlp(4, 1))

    assert digest(train(model=make(True))) == digest(train(model=make(False)))


def test_the_factory_gets_the_spaces_and_its_options():
    got = []

    def make(specs, width, label="x"):
        got.append((specs, width, label))
        return mlp(8, 2), mlp(8, 1)

    keys = {"env.transforms": [{"id": "CatFrames", "frames": 2}], "model.width": 3}
    with pytest.warns(UserWarning, match="does not take model.hidden"):
        train(model=make, **keys, **{"model.hidden": [4], "model.label": "007"})
    specs, *options = got[0]
    assert (specs.observation_space.shape, specs.observation_space.dtype) == ((8,), np.float32)
    assert specs.action_space == gymnasium.spaces.Discrete(2)
    assert options == [3, "007"]


def one_hot_actor(_):
    logits = TensorDictModule(mlp(4, 2), ["observation"], ["logits"])
    return modules.ProbabilisticActor(
        logits, "logits", distribution_class=modules.OneHotCategorical
    )


@pytest.mark.parametrize(
    ("model", "complaint"),
    [
        (lambda _: (mlp(4, 3), mlp(4, 1)), r"logits .* \[3, 2\] for 3 rows, but gave .* \[3, 3\]"),
        (lambda _: (nn.LSTM(4, 2), mlp(4, 1)), "but gave a tuple"),
        (lambda _: None, r"is an actor and a critic, but the factory gave \(NoneType\)"),
        (lambda _: mlp(4, 2), "PPO needs"),
        (lambda: None, "does not fit its options"),
        (lambda _: TensorDictModule(mlp(4, 2), ["pixels"], ["logits"]), "reads pixels, but there"),
        (lambda _: TensorDictModule(mlp(4, 2), ["observation"], ["out"]), "must write logits"),
        (one_hot_actor, "a discrete action is an index"),
    ],
)
def test_a_model_that_does_not_fit_is_refused(model, complaint):
    with pytest.raises(tandem.ConfigError, match=complaint):
        train(model=model)


def test_what_cannot_reach_other_processes_is_refused():
    with pytest.raises(TypeError, match="a class or a function"):
        train(model=mlp(4, 2))
    numbers = (number for number in range(3))
    with pytest.raises(tandem.ConfigError, match=r"cannot be sent.*generator"):
        train(model=lambda _: numbers)
    large = torch.rand(100_000)
    with pytest.raises(tandem.ConfigError, match="room for 256"):
        train(model=lambda _: large)


class Calling(nn.Module):
    def __init__(self, outputs):
        super().__init__()
        self.body = nn.Linear(4, outputs)
        self.body.bias.register_hook(torch.zeros_like)
        self.body.bias.data = torch.tensor(np.random.rand(outputs), dtype=torch.float32)
        self.call = lambda x: self.body(x)

    def forward(self, x):
        return self.call(x)


def test_a_new_module_keeps_its_lambdas_and_hooks_and_numpy_is_seeded_for_it():
    def model(_):
        return Calling(2), Calling(1)

    first, later = (train(model=model, total_frames=n * ROUND).weights["policy"] for n in (1, 2))
    assert (first == later)["parameters", "actor", "body", "bias"].all()
    assert (first != later)["parameters", "actor", "body", "weight"].all()


def test_layers_that_would_not_be_trained_are_refused():
    bound = TensorDictModule(mlp(4, 2).forward, ["observation"], ["logits"])
    with pytest.raises(tandem.ConfigError, match="not among its parameters"):
        train(model=lambda _: (bound, mlp(4, 1)))
    # Its target network would call the layers of the one that is trained.
    with pytest.raises(tandem.ConfigError, match="not among its parameters"):
        train(model=lambda _: Calling(2), **DQN)


def test_a_module_may_not_write_over_an_observation_or_ignore_a_mask():
    scaling = TensorDictModule(lambda x: 10 * x, ["observation"], ["observation"])
    with pytest.raises(tandem.ConfigError, match="writes observation, which is the environment's"):
        train(model=lambda _: scaling)
    logits = TensorDictModule(mlp(2, 3), ["at"], ["logits"])
    kind = torch.distributions.Categorical
    actor = modules.ProbabilisticActor(logits, "logits", distribution_class=kind)
    with pytest.raises(tandem.ConfigError, match="does not read action_mask"):
        train(env=Walk, model=lambda _: actor)


def test_a_resume_warns_only_of_another_pickle():
    class Own(nn.Linear):
        pass

    def model(_, activation):
        return nn.Sequential(Own(4, 2), activation()), mlp(4, 1)

    for rounds, activation in enumerate((nn.Tanh, nn.Tanh, nn.ReLU), 1):
        given = functools.partial(model, activation=activation)
        run = train("run", model=given, resume=True, total_frames=rounds * ROUND)
        assert len(events(run, "resume_differs")) == (activation is nn.ReLU)
