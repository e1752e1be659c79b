"""Stepping MuJoCo tasks in EnvPool, with random actions."""

import itertools

import envpool
import numpy as np

from workloads import Sample, rate

_ENVS, _THREADS, _CALLS = 64, 2, 10
# The observation's size and the frame skip of Gymnasium's tasks, and so of Tandem's.
_TASKS = {"HalfCheetah-v5": (17, 5), "Ant-v5": (105, 5)}


def step(seed: int, trial: bool, task: str, batch: int, pinned: bool = False) -> Sample:
    """A batch of fewer than all environments is EnvPool's asynchronous mode."""
    pool = envpool.make_gymnasium(
        task,
        num_envs=_ENVS,
        batch_size=batch,
        num_threads=_THREADS,
        thread_affinity_offset=0 if pinned else -1,
        seed=seed,
    )
    found = (pool.observation_space.shape[-1], pool.config["frame_skip"])
    if found != _TASKS[task]:
        raise ValueError(f"{task} has the size and frame skip {found}, and not {_TASKS[task]}")
    shape = (1009, batch, pool.action_space.shape[-1])
    actions = itertools.cycle(np.random.default_rng(seed).uniform(-1, 1, shape))
    pool.async_reset()

    def run_round() -> None:
        for _ in range(_CALLS):
            *_, info = pool.recv()
            pool.send(next(actions), info["env_id"])

    return rate(run_round, _CALLS * batch, trial)
