"""Stable-Baselines3 and sb3-contrib. Where no value is given, its default is Tandem's too."""

import time
from functools import partial
from typing import Any

import gymnasium
from sb3_contrib import RecurrentPPO
from stable_baselines3 import PPO, SAC
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import DummyVecEnv

import torch_setup
from sb3_cartpole import CartPole
from workloads import ENVS, EPOCHS, FRAMES, MINIBATCHES, STEPS, Sample, rate

_EVALUATION_EPISODES = 100


def _policy() -> dict[str, object]:
    return {"net_arch": [64, 64], "optimizer_kwargs": {"eps": 1e-5, "fused": True}}


def _train(model: Any, env_id: str, frames: int, trial: bool) -> Sample:
    start = time.perf_counter()
    model.learn(frames // 20 if trial else frames)
    sample = {"value": time.perf_counter() - start}
    if not trial:
        envs = make_vec_env(env_id, _EVALUATION_EPISODES, seed=model.seed + 1000)
        sample["score"] = float(evaluate_policy(model, envs, _EVALUATION_EPISODES)[0])
    return sample


def _throughput(envs: Any, seed: int, trial: bool, threads: int) -> Sample:
    torch_setup.configure(threads, seed)
    model = PPO(
        "MlpPolicy",
        envs,
        n_steps=STEPS,
        batch_size=FRAMES // MINIBATCHES,
        n_epochs=EPOCHS,
        policy_kwargs=_policy(),
        seed=seed,
        device="cpu",
    )
    return rate(lambda: model.learn(FRAMES, reset_num_timesteps=False), FRAMES, trial)


def w1(seed: int, trial: bool, threads: int) -> Sample:
    return _throughput(CartPole(ENVS, seed), seed, trial, threads)


def w12(seed: int, trial: bool, threads: int) -> Sample:
    envs = DummyVecEnv([partial(gymnasium.make, "CartPole-v1")] * ENVS)
    return _throughput(envs, seed, trial, threads)


def w3(seed: int, trial: bool, threads: int) -> Sample:
    """As in configs/bench/w3.yaml."""
    torch_setup.configure(threads, seed)
    model = PPO(
        "MlpPolicy",
        CartPole(8, seed),
        n_steps=32,
        batch_size=256,
        n_epochs=20,
        gamma=0.98,
        gae_lambda=0.8,
        # The last round overshoots the total, and what remains is then below 0.
        clip_range=lambda remaining: 0.2 * max(remaining, 0),
        learning_rate=lambda remaining: 1e-3 * max(remaining, 0),
        policy_kwargs=_policy(),
        seed=seed,
        device="cpu",
    )
    return _train(model, "CartPole-v1", 100_000, trial)


def w5(seed: int, trial: bool, threads: int) -> Sample:
    """As in configs/bench/w5.yaml."""
    torch_setup.configure(threads, seed)
    model = SAC(
        "MlpPolicy",
        "Pendulum-v1",
        buffer_size=10_000,
        batch_size=100,
        learning_starts=100,
        learning_rate=1e-3,
        policy_kwargs=_policy(),
        seed=seed,
        device="cpu",
    )
    return _train(model, "Pendulum-v1", 10_000, trial)


def w9(seed: int, trial: bool, threads: int) -> Sample:
    """It has no GRU, and no sequence length: it cuts at episodes' ends."""
    torch_setup.configure(threads, seed)
    memory = {"lstm_hidden_size": 64, "shared_lstm": True, "enable_critic_lstm": False}
    model = RecurrentPPO(
        "MlpLstmPolicy",
        CartPole(ENVS, seed),
        n_steps=STEPS,
        batch_size=FRAMES // MINIBATCHES,
        n_epochs=EPOCHS,
        policy_kwargs=_policy() | memory,
        seed=seed,
        device="cpu",
    )
    return rate(lambda: model.learn(FRAMES, reset_num_timesteps=False), FRAMES, trial)


def _pong() -> Any:
    game = gymnasium.make("ale_py:ALE/Pong-v5", frameskip=1)
    seen = gymnasium.wrappers.AtariPreprocessing(game, noop_max=30, frame_skip=4, screen_size=84)
    return gymnasium.wrappers.FrameStackObservation(seen, stack_size=4)


def w10(seed: int, trial: bool, threads: int) -> Sample:
    """As in configs/pong_ppo.yaml."""
    torch_setup.configure(threads, seed)
    envs = 8
    model = PPO(
        "CnnPolicy",
        DummyVecEnv([_pong] * envs),
        n_steps=STEPS,
        batch_size=envs * STEPS // MINIBATCHES,
        n_epochs=EPOCHS,
        clip_range=0.1,
        clip_range_vf=0.1,
        ent_coef=0.01,
        learning_rate=2.5e-4,
        policy_kwargs={"optimizer_kwargs": _policy()["optimizer_kwargs"]},
        seed=seed,
        device="cpu",
    )
    frames = envs * STEPS
    return rate(
        lambda: model.learn(frames, reset_num_timesteps=False), frames, trial, least_rounds=3
    )


def w11(seed: int, trial: bool, threads: int) -> Sample:
    """As in configs/bench/w11.yaml."""
    torch_setup.configure(threads, seed)
    model = SAC(
        "MlpPolicy",
        "HalfCheetah-v5",
        learning_starts=20,
        policy_kwargs={"optimizer_kwargs": _policy()["optimizer_kwargs"]},
        seed=seed,
        device="cpu",
    )
    return rate(lambda: model.learn(20, reset_num_timesteps=False), 20, trial)
