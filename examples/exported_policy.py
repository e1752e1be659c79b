"""Rebuilds in PyTorch a policy that `tandem export` has written, and scores it in Gymnasium.

    python examples/exported_policy.py EXPORT_DIR [EPISODES]

It needs torch, tensordict and gymnasium. It serves the built-in models on one vector observation;
docs/models.md has what images and several observations would add.
"""

import ast
import json
import sys
from pathlib import Path
from typing import Any

import gymnasium
import torch
from tensordict import TensorDict
from torch import nn

# These leave the observation and the action alone.
HARMLESS = {"RunningReturnNorm", "RewardScaling", "RewardClipping", "RewardSum", "ActionClipping"}
ACTIVATIONS = {"tanh": nn.Tanh, "relu": nn.ReLU, "elu": nn.ELU, "silu": nn.SiLU, "gelu": nn.GELU}


def mlp(weights: TensorDict, activation: str) -> nn.Sequential:
    """With an activation after the last layer too."""
    layers = nn.Sequential()
    for number in range(len(weights.keys())):
        own = weights[str(number)]
        outputs, inputs = own["weight"].shape
        layers.append(nn.Linear(inputs, outputs))
        layers[-1].load_state_dict({"weight": own["weight"], "bias": own["bias"]})
        if "norm_weight" in own:
            layers.append(nn.LayerNorm(outputs))
            layers[-1].load_state_dict({"weight": own["norm_weight"], "bias": own["norm_bias"]})
        layers.append(ACTIVATIONS[activation]())
    return layers


def is_plain(space: Any) -> bool:
    spaces = gymnasium.spaces
    if isinstance(space, spaces.Box):
        return len(space.shape) == 1 and space.dtype.kind == "f"
    return isinstance(space, (spaces.Discrete, spaces.MultiDiscrete)) and len(space.shape) < 2


def in_units(x: Any, low: Any, high: Any) -> Any:
    """From a head's means, which run from -1 to 1 between finite bounds."""
    if max(abs(low), abs(high)) >= 1e30:
        return x + min(max(0, low), high)
    return (low + high) / 2 + x * ((high - low) / 2 or 1)


class Policy(nn.Module):
    def __init__(self, folder: Path, action_space: Any) -> None:
        super().__init__()
        description = json.loads((folder / "policy.json").read_text())
        weights = TensorDict.load(folder / "weights")
        self.model, self.space = description["model"], action_space
        parameters = weights["parameters"]
        if description["format_version"] != 1 or "head" not in parameters:
            raise ValueError("this example knows only the built-in models, in format version 1")
        inputs = self.model.get("actor.inputs", self.model["inputs"])
        if inputs != ["observation"] or ("trunk", "encoder") in parameters:
            raise ValueError("this example knows only one vector observation")
        if description["specs"]["action_masks"]:
            raise ValueError("this example knows no action masks")
        if not is_plain(action_space):
            raise ValueError("this example knows only a category, a vector of them, or of floats")

        self.normalisers = []
        for number, transform in enumerate(description["transforms"], start=1):
            if transform["id"] == "RunningObservationNorm":
                moments = weights["transforms", str(number), "observation"]
                deviation = (moments["variance"] + 1e-8).sqrt()
                self.normalisers.append((moments["mean"], deviation, transform["clip"]))
            elif transform["id"] not in HARMLESS:
                raise ValueError(f"this example does not know the transform {transform['id']}")

        activation = self.model["activation"]
        self.dense = mlp(parameters.get(("trunk", "dense"), TensorDict()), activation)
        self.memory = None
        if self.model["recurrent"] != "none":
            own = parameters["trunk", "memory"]
            kind = nn.GRU if self.model["recurrent"] == "gru" else nn.LSTM
            self.memory = kind(own["weight_ih_l0"].shape[1], self.model["recurrent_size"])
            self.memory.load_state_dict(own.to_dict())
        self.head = mlp(parameters["head"], activation)[:-1]
        self.requires_grad_(False)

    def act(self, observation: Any, state: Any) -> tuple[Any, Any]:
        """The deterministic action and the next state, which is None at an episode's start."""
        x = torch.as_tensor(observation, dtype=torch.float32)
        for mean, deviation, clip in self.normalisers:
            x = ((x - mean.float()) / deviation.float()).clamp(-clip, clip)
        x = self.dense(x)
        if self.memory is not None:
            (x,), state = self.memory(x[None], state)
        x = self.head(x)

        if isinstance(self.space, gymnasium.spaces.Discrete):
            return self.space.start + x.argmax().item(), state
        if isinstance(self.space, gymnasium.spaces.MultiDiscrete):
            picks = [logits.argmax().item() for logits in x.split(self.space.nvec.tolist())]
            return self.space.start + picks, state
        low, high = self.space.low, self.space.high
        if self.model["id"] in ("soft_actor_critic", "deterministic_actor_critic"):
            return low + (x[: len(low)].tanh().numpy() + 1) * (high - low) / 2, state
        if self.model.get("normalize_actions"):
            x = torch.tensor(list(map(in_units, x.tolist(), low.tolist(), high.tolist())))
        return x.numpy().clip(low, high), state


def typed(value: Any) -> Any:
    """An option as a `gym:` environment got it: text may spell a Python literal."""
    if isinstance(value, list):
        return [typed(item) for item in value]
    try:
        return ast.literal_eval({"null": "None", "inf": "1e999"}.get(value, value))
    except (ValueError, SyntaxError):
        return value


def mean_return(folder: Path, episodes: int) -> float:
    trained_on = json.loads((folder / "policy.json").read_text())["env"]
    options = {name: typed(value) for name, value in trained_on["args"].items()}
    if any(name == "wrappers" or "." in name for name in options):
        raise ValueError("this example knows no wrappers or nested options; make the env yourself")
    env = gymnasium.make(trained_on["id"].removeprefix("gym:"), **options)
    policy = Policy(folder, env.action_space)
    total = 0.0
    for seed in range(episodes):
        observation, state, done = env.reset(seed=seed)[0], None, False
        while not done:
            action, state = policy.act(observation, state)
            observation, reward, terminated, truncated, _ = env.step(action)
            total, done = total + float(reward), terminated or truncated
    return total / episodes


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    count = int(sys.argv[2]) if len(sys.argv) == 3 else 100
    print(f"mean return: {mean_return(Path(sys.argv[1]), count):.1f}")
