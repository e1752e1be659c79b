"""Two learners and two actors on a running Ray cluster, with a model from this script.

Usage: python on_ray.py DIR, where DIR is on a file system that the cluster's nodes share.
Run it again to resume.
"""

import sys

from torch import nn

import tandem


def make_model(specs: tandem.Specs) -> tuple[nn.Module, nn.Module]:
    def mlp(outputs: int) -> nn.Module:
        first = nn.Linear(specs.observation_space.shape[0], 64)
        return nn.Sequential(first, nn.Tanh(), nn.Linear(64, 64), nn.Tanh(), nn.Linear(64, outputs))

    return mlp(specs.action_space.n), mlp(1)


run = tandem.train_on_ray(
    "cartpole_ppo",
    out=sys.argv[1],
    model=make_model,
    num_learners=2,
    num_actors=2,
    learner_resources={"num_cpus": 1},
    actor_resources={"num_cpus": 1},
    checkpoint={"every_s": 60},
    resume=True,
)
print("score", run.summary["eval_return_mean"])
