"""W1 and W2 in TorchRL."""

from collections.abc import Iterator

import torch
from tensordict import TensorDict
from tensordict.nn import TensorDictModule
from torch import nn
from torchrl.collectors import Collector
from torchrl.modules import ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

from torchrl_cartpole import NumpyCartPole, TorchCartPole
from workloads import ENVS, EPOCHS, FRAMES, MINIBATCHES, STEPS, frames_per_second


def _network(outputs: int) -> nn.Module:
    return nn.Sequential(
        nn.Linear(4, 64), nn.Tanh(), nn.Linear(64, 64), nn.Tanh(), nn.Linear(64, outputs)
    )


def _actor() -> ProbabilisticActor:
    return ProbabilisticActor(
        TensorDictModule(_network(2), ["observation"], ["logits"]),
        in_keys=["logits"],
        distribution_class=torch.distributions.Categorical,
        distribution_kwargs={"validate_args": False},
        return_log_prob=True,
    )


def _rounds(actor: ProbabilisticActor, physics: str, envs: int) -> Iterator[TensorDict]:
    env = {"numpy": NumpyCartPole, "torch": TorchCartPole}[physics](envs)
    return iter(Collector(env, actor, frames_per_batch=envs * STEPS))


def collect(physics: str, envs: int) -> float:
    rounds = _rounds(_actor(), physics, envs)
    return frames_per_second(lambda: next(rounds), envs * STEPS)


def ppo(physics: str) -> float:
    actor, critic = _actor(), ValueOperator(_network(1), in_keys=["observation"])
    rounds = _rounds(actor, physics, ENVS)
    # On a CPU, the loop over time is faster than the vectorised form.
    gae = GAE(gamma=0.99, lmbda=0.95, value_network=critic, vectorized=False)
    loss = ClipPPOLoss(
        actor,
        critic,
        entropy_bonus=False,
        critic_coeff=0.5,
        loss_critic_type="l2",
        normalize_advantage=True,
        functional=False,
    )
    parameters = [*actor.parameters(), *critic.parameters()]
    optimizer = torch.optim.Adam(parameters, 3e-4, eps=1e-5, fused=True)

    def update() -> None:
        with torch.no_grad():
            data = gae(next(rounds)).exclude("next", "collector").reshape(-1)
        for _ in range(EPOCHS):
            for rows in torch.randperm(FRAMES).chunk(MINIBATCHES):
                terms = loss(data[rows])
                optimizer.zero_grad()
                (terms["loss_objective"] + terms["loss_critic"]).backward()
                nn.utils.clip_grad_norm_(parameters, 0.5)
                optimizer.step()

    return frames_per_second(update, FRAMES)
