"""What the peers' benchmarks share: the sizes of W1 and W2, and how a rate is taken."""

import time
from collections.abc import Callable

ENVS, STEPS, EPOCHS, MINIBATCHES = 64, 128, 4, 4
FRAMES = ENVS * STEPS

_WARM_UP_ROUNDS = 2
_SECONDS = 4


def frames_per_second(run_round: Callable[[], object], frames: int) -> float:
    for _ in range(_WARM_UP_ROUNDS):
        run_round()
    rounds, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < _SECONDS:
        run_round()
        rounds += 1
    return rounds * frames / elapsed
