"""What the peers' benchmarks share: the sizes of W1 and W2, and how a rate is taken."""

import time
from collections.abc import Callable

# As in configs/bench/w1.yaml.
ENVS, STEPS, EPOCHS, MINIBATCHES = 64, 128, 4, 4
FRAMES = ENVS * STEPS

WARM_UP_ROUNDS = 2

# The figure under "value", and after whole trainings the evaluation's under "score".
Sample = dict[str, float]


def seconds(trial: bool) -> float:
    """For how long a rate is taken."""
    return 1 if trial else 3


def rate(
    run_round: Callable[[], object], frames: int, trial: bool, least_rounds: int = 1
) -> Sample:
    for _ in range(WARM_UP_ROUNDS):
        run_round()
    rounds, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < seconds(trial) or rounds < least_rounds:
        run_round()
        rounds += 1
    return {"value": rounds * frames / elapsed}
