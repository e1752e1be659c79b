"""W9 in Memorax, where environment and learner are one compiled program.

Its actor and its critic cannot share a cell, and its sequences are whole unrolls.
"""

import sys
from typing import Any
from unittest.mock import MagicMock

import flax.linen as nn
import jax
import optax

from workloads import ENVS, EPOCHS, FRAMES, MINIBATCHES, STEPS, Sample, rate

# Its loggers import the clients of online services, which are not installed.
sys.modules["memorax.loggers"] = MagicMock()

from memorax.algorithms import PPO, PPOConfig  # noqa: E402
from memorax.environments import make  # noqa: E402
from memorax.networks import RNN, Network, heads  # noqa: E402

_WIDTH = 64
_UPDATES = 2


class _Head(nn.Module):
    last: Any

    @nn.compact  # type: ignore[untyped-decorator]
    def __call__(self, x: Any, **_: Any) -> Any:
        for _layer in range(2):
            x = nn.tanh(nn.Dense(_WIDTH)(x))
        return self.last(x)

    @nn.nowrap  # type: ignore[untyped-decorator]
    def loss(self, *args: Any, **options: Any) -> Any:
        return self.last.loss(*args, **options)


def _network(cell: str, head: Any) -> Any:
    memory = nn.OptimizedLSTMCell(_WIDTH) if cell == "lstm" else nn.GRUCell(_WIDTH)
    return Network(lambda observation, **_: observation, RNN(cell=memory), _Head(head))


def w9(seed: int, trial: bool, cell: str) -> Sample:
    env, parameters = make("gymnax::CartPole-v1")
    config = PPOConfig(
        name="W9",
        num_envs=ENVS,
        num_eval_envs=1,
        num_steps=STEPS,
        gamma=0.99,
        gae_lambda=0.95,
        num_minibatches=MINIBATCHES,
        update_epochs=EPOCHS,
        normalize_advantage=True,
        clip_coef=0.2,
        clip_vloss=False,
        ent_coef=0.0,
        vf_coef=0.5,
    )
    adam = optax.chain(optax.clip_by_global_norm(0.5), optax.adam(3e-4, eps=1e-5))
    actor, critic = _network(cell, heads.Categorical(2)), _network(cell, heads.VNetwork())
    agent = PPO(config, env, parameters, actor, critic, adam, adam)
    key, state = agent.init(jax.random.key(seed))

    def run_round() -> None:
        nonlocal key, state
        key, state, _ = jax.block_until_ready(agent.train(key, state, _UPDATES * FRAMES))

    return rate(run_round, _UPDATES * FRAMES, trial)
