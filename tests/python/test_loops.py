"""Algorithms and training loops of the user's own."""

import signal
import threading

import pytest
import torch
from tensordict import TensorDict
from tensordict.nn import TensorDictModule
from torch import nn

import tandem
from runs import ROUND, SMALL, digest, python, train
from user_models import Opaque, mlp, recurrent, with_dropout
from user_simulators import Reinforce, Walk

tandem.register_algorithm("reinforce", Reinforce)


@pytest.mark.parametrize("model", [None, with_dropout])
def test_an_algorithm_resumes_with_its_state(model):
    keys = {"algorithm": "reinforce", "model": model}
    half = digest(train("run", total_frames=2 * ROUND, **keys))
    resumed = train("run", resume=True, **keys)
    assert resumed.metrics["updates"] == [1, 2, 3, 4]
    assert resumed.metrics["seen"] == [0, ROUND, 2 * ROUND, 3 * ROUND]
    assert digest(resumed) == digest(train(**keys)) != half


def test_an_algorithms_metrics_keep_their_precision():
    class Exact(Reinforce):
        def update(self, rollout):
            return {"tenth": 0.1, "large": 2**24 + 1}

    tandem.register_algorithm("exact", Exact)
    metrics = train(algorithm="exact").metrics
    assert (metrics["tenth"][0], metrics["large"][0]) == (0.1, 2**24 + 1)


def test_an_algorithms_mistakes_are_named():
    class Hoarding(Reinforce):
        def state_dict(self):
            return {"optimizer": self.optimizer}

    tandem.register_algorithm("hoarding", Hoarding)
    with pytest.raises(TypeError, match="only tensors and plain values"):
        train(algorithm="hoarding")
    with pytest.raises(tandem.ConfigError, match=r'did you mean "reinforce\.averages"'):
        train(algorithm="reinforce", reinforce={"average": False})
    with pytest.raises(ValueError, match="built-in"):
        tandem.register_algorithm("ppo", Reinforce)


@pytest.mark.parametrize("model", [None, recurrent])
def test_the_model_scores_a_rollout_as_the_actors_did(model):
    def without_dropout(specs):
        return [side.eval() for side in model(specs)]

    with tandem.DistributedCollector(SMALL, model=model and without_dropout) as collector:
        rollout = list(collector)[-1]
    assert (type(rollout), rollout.shape, rollout.names) == (TensorDict, (8, 8), [None, "time"])
    assert rollout["next", "done"].any()
    scores = collector.model.evaluate_actions(rollout)
    torch.testing.assert_close(scores["action_log_prob"], rollout["action_log_prob"])
    drawn = torch.distributions.Categorical(logits=collector.model.act(rollout)["logits"])
    torch.testing.assert_close(scores["entropy"], drawn.entropy())
    torch.testing.assert_close(collector.model.value(rollout)["state_value"], scores["state_value"])
    one_step = collector.model.gae(rollout, gamma=0, gae_lambda=0)["value_target"]
    torch.testing.assert_close(one_step, rollout["next", "reward"])
    assert (collector.model.networks is None) == (model is None)


def test_each_rollout_is_of_the_weights_that_the_policy_has_by_then():
    policy = nn.Linear(4, 2).requires_grad_(False)
    policy.weight.zero_()
    collector = tandem.DistributedCollector(SMALL, policy)
    rollouts = iter(collector)
    for wanted in (0, 1, 0, 1):
        policy.bias.copy_(100 * torch.eye(2)[wanted])
        assert (next(rollouts)["action"] == wanted).all()
    assert (next(rollouts, None), len(collector), collector.frames) == (None, 4, 4 * ROUND)


def test_a_policy_may_choose_its_actions_by_itself():
    policy = TensorDictModule(nn.Sequential(mlp(3, 1), nn.Tanh()), ["observation"], ["action"])
    rollout = next(iter(tandem.DistributedCollector(SMALL, policy, env="Pendulum-v1")))
    torch.testing.assert_close(rollout["action"], policy(rollout.clone())["action"].detach())


def test_a_collector_goes_on_from_its_state():
    def make():
        keys = {"env.transforms": ["RunningObservationNorm"]}
        return tandem.DistributedCollector("cartpole_ppo", **{**SMALL, **keys})

    whole, first, second = list(make()), make(), make()
    next(iter(first))
    torch.save(first.state_dict().to_dict(), "state")
    second.load_state_dict(TensorDict(torch.load("state")))
    assert (torch.cat(list(second)) == torch.cat(whole[1:])).all()
    assert whole[-1]["observation"].std() > 2 * whole[-1]["raw", "observation"].std()


def test_ctrl_c_ends_a_long_rollout():
    class Interrupting(Walk):
        def step(self, action):
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        list(tandem.DistributedCollector(SMALL, env=Interrupting))
    collector = tandem.DistributedCollector(SMALL, actors={"remote_only": True})
    former = signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 0.2)
    with pytest.raises(KeyboardInterrupt), collector:
        list(collector)
    signal.signal(signal.SIGALRM, former)
    with pytest.raises(RuntimeError, match="closed"):
        list(collector)


def test_a_collector_refuses_an_unknown_key():
    with pytest.raises(tandem.ConfigError, match='did you mean "unroll_length"'):
        tandem.DistributedCollector(SMALL, mlp(4, 2), unrol_length=3)


def test_a_collector_takes_a_policy_or_a_model():
    with pytest.raises(TypeError, match="either a policy or a model"):
        tandem.DistributedCollector(SMALL, mlp(4, 2), model="actor_critic")


def test_a_collector_heeds_its_config_and_not_the_callers_modes():
    def logits(**keys):
        return next(iter(tandem.DistributedCollector(SMALL, policy, **keys)))["logits"]

    policy = Opaque(mlp(4, 2))
    usual = logits()
    with torch.inference_mode(), torch.autocast("cpu"):
        assert torch.equal(logits(), usual)
    assert not torch.equal(logits(precision="bfloat16"), usual)


def test_a_replaced_parameter_is_an_error():
    policy = mlp(4, 2)
    collector = tandem.DistributedCollector(SMALL, policy)
    policy.load_state_dict(mlp(4, 2).state_dict(), assign=True)
    with pytest.raises(RuntimeError, match="was replaced"):
        list(collector)


@pytest.mark.parametrize("by", ["signal", "thread"])
def test_a_shutdown_during_a_rollout_ends_the_loop(by):
    collector = tandem.DistributedCollector(SMALL, total_frames=1e15, unroll_length=100_000)
    former = signal.signal(signal.SIGALRM, lambda *_: collector.shutdown())
    if by == "signal":
        signal.setitimer(signal.ITIMER_REAL, 0.05)
    else:
        threading.Timer(0.05, collector.shutdown).start()
    assert all(rollout.shape == (8, 100_000) for rollout in collector)
    signal.signal(signal.SIGALRM, former)


@pytest.mark.parametrize(
    "work",
    [
        "all(each is not None for each in tandem.DistributedCollector(config))",
        "tandem.train(config, callback=lambda _: None)",
    ],
)
def test_a_script_may_end_while_a_daemon_thread_works(work):
    script = f"""
import tensordict, threading, time, tandem
config = {SMALL | {"total_frames": 1e15}}
threading.Thread(target=lambda: {work}, daemon=True).start()
time.sleep(0.5)
"""
    assert "terminate called" not in python("-c", script).stderr
