"""W1 in Rejax, where environment and learner are one compiled program."""

import jax
from rejax import PPO

from workloads import ENVS, EPOCHS, FRAMES, MINIBATCHES, STEPS, Sample, rate

# So many go into one call, whose cost then does not matter.
_UPDATES = 10


def w1(seed: int, trial: bool) -> Sample:
    ppo = PPO.create(
        env="CartPole-v1",
        num_envs=ENVS,
        num_steps=STEPS,
        num_epochs=EPOCHS,
        num_minibatches=MINIBATCHES,
        ent_coef=0.0,
        agent_kwargs={"activation": "tanh", "hidden_layer_sizes": (64, 64)},
    )
    state = ppo.init_state(jax.random.PRNGKey(seed))

    @jax.jit  # type: ignore[untyped-decorator]
    def updates(start: object) -> object:
        return jax.lax.fori_loop(0, _UPDATES, lambda _, own: ppo.train_iteration(own), start)

    def run_round() -> None:
        nonlocal state
        state = jax.block_until_ready(updates(state))

    return rate(run_round, _UPDATES * FRAMES, trial)
