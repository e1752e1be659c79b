"""The ceiling of W12: its environments in two processes, with no policy and no learning."""

import itertools
import random
from concurrent.futures import ProcessPoolExecutor

import gymnasium

from workloads import ENVS, STEPS, Sample, rate

_PROCESSES = 2


def _loop(seed: int, trial: bool) -> float:
    envs = [gymnasium.make("CartPole-v1") for _ in range(ENVS // _PROCESSES)]
    for row, env in enumerate(envs):
        env.reset(seed=seed + row)
    actions = itertools.cycle(random.Random(seed).choices((0, 1), k=1009))

    def run_round() -> None:
        for _ in range(STEPS):
            for env in envs:
                _, _, terminated, truncated, _ = env.step(next(actions))
                if terminated or truncated:
                    env.reset()

    return rate(run_round, len(envs) * STEPS, trial)["value"]


def bare_loops(seed: int, trial: bool) -> Sample:
    with ProcessPoolExecutor(_PROCESSES) as pool:
        return {"value": sum(pool.map(_loop, [seed] * _PROCESSES, [trial] * _PROCESSES))}
