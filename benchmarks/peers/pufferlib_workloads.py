"""W1 in PufferLib, with its own CartPole in C and its own variant of PPO.

That variant draws minibatches of whole unrolls by priority, and computes advantages for each anew.
"""

import sys
from contextlib import closing
from typing import Any

import torch
from pufferlib import pufferl, vector
from pufferlib.ocean.cartpole.cartpole import Cartpole
from torch import nn

import torch_setup
from workloads import ENVS, EPOCHS, FRAMES, MINIBATCHES, STEPS, Sample, rate


class _Policy(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.actor, self.critic = torch_setup.network(2), torch_setup.network(1)

    def forward(self, observations: torch.Tensor, state: Any) -> tuple[torch.Tensor, torch.Tensor]:
        return self.actor(observations), self.critic(observations)

    forward_eval = forward


def w1(seed: int, trial: bool, threads: int) -> Sample:
    torch_setup.configure(threads, seed)
    del sys.argv[1:]  # PufferLib would read them as its own.
    config = pufferl.load_config("puffer_cartpole")["train"] | {
        "env": "puffer_cartpole",
        "device": "cpu",
        "seed": seed,
        "use_rnn": False,
        "batch_size": FRAMES,
        "bptt_horizon": STEPS,
        "minibatch_size": FRAMES // MINIBATCHES,
        "update_epochs": EPOCHS,
        "optimizer": "adam",
        "learning_rate": 3e-4,
        "anneal_lr": False,
        "checkpoint_interval": sys.maxsize,
    }
    # With its native backend, one call steps all environments in this process.
    envs = vector.make(Cartpole, env_kwargs={"num_envs": ENVS, "report_interval": STEPS})
    with closing(pufferl.PuffeRL(config, envs, _Policy())) as trainer:
        trainer.print_dashboard = lambda: None  # Drawing it is not training.

        def update() -> None:
            trainer.evaluate()  # Its name for collecting.
            trainer.train()

        return rate(update, FRAMES, trial)
