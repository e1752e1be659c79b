"""Scores a policy.onnx in Gymnasium, with onnxruntime and without Tandem.

tandem export runs/demo --out policy --onnx
python examples/onnx_policy.py policy/policy.onnx CartPole-v1
"""

import sys
from typing import Any

import gymnasium
import numpy as np
import onnxruntime

DTYPES = {"tensor(float)": "float32", "tensor(double)": "float64"}


def dtype_of(entry: Any) -> str:
    return str(DTYPES.get(entry.type, entry.type[len("tensor(") : -1]))


def play(session: Any, env: Any, seed: int) -> float:
    inputs = {entry.name: entry for entry in session.get_inputs()}
    outputs = [entry.name for entry in session.get_outputs()]
    # Memory and stacked frames, if the policy has any, start each episode as zeros.
    state = {
        name: np.zeros([1, *entry.shape[1:]], dtype_of(entry))
        for name, entry in inputs.items()
        if name.startswith("state/")
    }
    observation, _ = env.reset(seed=seed)
    total, over = 0.0, False
    while not over:
        seen = np.asarray([observation], dtype_of(inputs["observation"]))
        results = dict(zip(outputs, session.run(None, {"observation": seen, **state}), strict=True))
        state = {name: results[f"next_{name}"] for name in state}
        observation, reward, terminated, truncated, _ = env.step(results["action"][0])
        total, over = total + float(reward), terminated or truncated
    return total


if __name__ == "__main__":
    policy, world = onnxruntime.InferenceSession(sys.argv[1]), gymnasium.make(sys.argv[2])
    print("score", np.mean([play(policy, world, seed) for seed in range(10)]))
