"""Makes ale-py's environment quick to seed, and gives it state calls.

Left alone, it loads the ROM again at each seeded reset, since only that seeds the emulator's sticky
actions. Its saved states also lack the action that sticks. So the emulator runs without sticky
actions, which leaves it deterministic, and they are drawn here by the same rule: in each frame, the
last frame's action is kept with the probability repeat_action_probability.
"""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

STICKINESS = "repeat_action_probability"
# What `act` takes: an action, and optionally the paddle's strength.
NOOP: tuple[float, ...] = (0,)


class Emulator:
    """Stands in for an environment's ALEInterface."""

    def __init__(self, env: Any) -> None:
        self.ale, self.load_rom = env.ale, env.load_game
        self.stickiness = self.ale.getFloat(STICKINESS)
        self.generator = np.random.default_rng(0)
        self.held = NOOP
        self.just_loaded: Any = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self.ale, name)

    def load_game(self) -> None:
        if self.just_loaded is None:
            self.ale.setFloat(STICKINESS, 0.0)
            self.load_rom()
            self.just_loaded = self.ale.cloneState()
        self.ale.restoreState(self.just_loaded)
        self.generator = np.random.default_rng(self.ale.getInt("random_seed") % 2**32)

    def reset_game(self) -> None:
        if self.just_loaded is None:
            self.load_game()
        self.held = NOOP
        self.ale.reset_game()

    def act(self, action: Any, *strength: float) -> Any:
        if self.generator.random() >= self.stickiness:
            self.held = int(getattr(action, "value", action)), *map(float, strength)
        return self.ale.act(*self.held)

    def get_state(self) -> Any:
        return self.ale.cloneState().serialize(), self.held, self.generator.bit_generator.state

    def set_state(self, state: Any) -> None:
        machine, self.held, self.generator.bit_generator.state = state
        self.ale.restoreState(sys.modules["ale_py"].ALEState(machine))


def adapt(env: Any) -> None:
    """Leaves any other environment as it is, a subclass too."""
    if type(env) is getattr(sys.modules.get("ale_py.env"), "AtariEnv", None):
        env.ale = emulator = Emulator(env)
        env.load_game = emulator.load_game
        env.get_state, env.set_state = emulator.get_state, emulator.set_state
