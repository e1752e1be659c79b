"""Tandem's own environments, for other libraries to train on."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gymnasium.vector import AutoresetMode, VectorEnv


def make_vec(
    env_id: str, num_envs: int = 1, *, autoreset_mode: AutoresetMode | str = "NextStep", **args: Any
) -> VectorEnv[Any, Any, Any]:
    """Returns a built-in environment as a Gymnasium `VectorEnv`.

    Args:
        env_id: Such as "CartPole-v1".
        num_envs: The number of environments.
        autoreset_mode: Any of Gymnasium's three modes.
        **args: The environment's options.
    """
    # Only now, since it imports Gymnasium.
    from ._vector_env import NativeVectorEnv

    return NativeVectorEnv(env_id, num_envs, autoreset_mode, args)
