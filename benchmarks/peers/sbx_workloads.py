"""W11 in SBX, which is Stable-Baselines3 with its networks in JAX."""

from sbx import SAC

from workloads import Sample, rate

# As in configs/bench/w11.yaml. SBX compiles the gradient steps of a round into one call.
_ROUND = 100


def w11(seed: int, trial: bool) -> Sample:
    model = SAC("MlpPolicy", "HalfCheetah-v5", train_freq=_ROUND, gradient_steps=_ROUND, seed=seed)
    return rate(lambda: model.learn(_ROUND, reset_num_timesteps=False), _ROUND, trial)
