"""What the peers that leave it to their user get from torch: its settings, and W1's network."""

import torch
from torch import nn


def configure(threads: int, seed: int) -> None:
    torch.set_num_threads(threads)
    torch.manual_seed(seed)
    torch.distributions.Distribution.set_default_validate_args(False)


def network(outputs: int) -> nn.Module:
    return nn.Sequential(
        nn.Linear(4, 64), nn.Tanh(), nn.Linear(64, 64), nn.Tanh(), nn.Linear(64, outputs)
    )
