"""W1 in Sample Factory's asynchronous PPO, on a batched CartPole."""

import time
from typing import Any

import gymnasium
import numpy as np
from sample_factory.algo.runners.runner import AlgoObserver
from sample_factory.cfg.arguments import parse_full_cfg, parse_sf_args
from sample_factory.envs.env_utils import register_env
from sample_factory.train import make_runner

from workloads import ENVS, EPOCHS, FRAMES, MINIBATCHES, STEPS, WARM_UP_ROUNDS, Sample, seconds


class _CartPole(gymnasium.Env):
    """Sample Factory takes a batch as one environment with many agents."""

    def __init__(self, name: str, config: Any, *unused: object, **also_unused: object) -> None:
        self.num_agents = ENVS // (config.num_workers * config.num_envs_per_worker)
        # In Gymnasium 0.29 it restarts finished episodes within the step, as is needed here.
        self.physics = gymnasium.make_vec("CartPole-v1", self.num_agents, "custom")
        self.observation_space = self.physics.single_observation_space
        self.action_space = self.physics.single_action_space

    def reset(self, **options: object) -> Any:
        return self.physics.reset(**options)

    def step(self, actions: np.ndarray) -> Any:
        return self.physics.step(actions)


class _Clock(AlgoObserver):
    """Takes the rate between two of the learner's updates, and then ends the run."""

    def __init__(self, duration: float) -> None:
        self.duration = duration
        self.marks: list[tuple[float, int]] = []
        self.rate: float | None = None

    def on_training_step(self, runner: Any, iteration: int) -> None:
        if iteration < WARM_UP_ROUNDS or self.rate is not None:
            return
        self.marks.append((time.perf_counter(), iteration))
        (start, first), (now, last) = self.marks[0], self.marks[-1]
        if now - start >= self.duration:
            self.rate = (last - first) * FRAMES / (now - start)
            runner.cfg.train_for_env_steps = 0


def w1(seed: int, trial: bool, workers: int, splits: int = 1) -> Sample:
    """Two splits are its double-buffered sampling. It gives each process one thread."""
    options = {
        "env": "CartPole",
        "train_dir": ".",
        "device": "cpu",
        "seed": seed,
        "async_rl": True,
        "batched_sampling": True,
        "num_workers": workers,
        "num_envs_per_worker": splits,
        "worker_num_splits": splits,
        "rollout": STEPS,
        "batch_size": FRAMES // MINIBATCHES,
        "num_batches_per_epoch": MINIBATCHES,
        "num_epochs": EPOCHS,
        "use_rnn": False,
        "actor_critic_share_weights": False,
        "nonlinearity": "tanh",
        "learning_rate": 3e-4,
        "ppo_clip_ratio": 0.2,
        "max_grad_norm": 0.5,
        "reward_scale": 0.1,  # Or it logs a warning at every gradient step.
        # Work that W1 does not have.
        "normalize_input": False,
        "normalize_returns": False,
        "exploration_loss_coeff": 0,
        "decorrelate_envs_on_one_worker": False,
        "decorrelate_experience_max_seconds": 0,
    }
    flags = [f"--{name}={value}" for name, value in options.items()]
    flags += ["--encoder_mlp_layers", "64", "64"]
    register_env("CartPole", _CartPole)
    _, runner = make_runner(parse_full_cfg(parse_sf_args(flags)[0], flags))
    clock = _Clock(seconds(trial))
    runner.register_observer(clock)
    if runner.init() != 0 or runner.run() != 0 or clock.rate is None:
        raise RuntimeError("Sample Factory ended before its rate was taken")
    return {"value": clock.rate}
