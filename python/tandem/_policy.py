"""Trained policies."""

from __future__ import annotations

import contextlib
import json
import os
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch

from . import _core
from ._data import leaves, nested, pick
from ._evaluate import export, standing_in
from ._host import announce
from ._spaces import Leaf


def _assumed(specs: list[Leaf], name: str) -> list[dict[str, Any]]:
    """Where the leaves lie in an environment's values, for an export that does not say."""
    inside = int(all(key[0] == name for key, *_ in specs))
    return [
        {"key": key, "path": [int(step) if step.isdecimal() else step for step in key[inside:]]}
        for key, *_ in specs
    ]


def _with_tuples(tree: Any) -> Any:
    if not isinstance(tree, dict):
        return tree
    parts = {name: _with_tuples(part) for name, part in tree.items()}
    return tuple(parts.values()) if list(parts) == list(range(len(parts))) else parts


class Policy:
    """A trained policy, from `load`.

    It takes raw observations, applies the run's transforms, and keeps their state and the recurrent
    state between calls.
    """

    def __init__(self, folder: Path, num_envs: int | None) -> None:
        self._engine = _core.Policy.load(folder, 1 if num_envs is None else num_envs)
        self._rows = () if num_envs is None else (num_envs,)
        self._is_init = torch.ones(num_envs or 1, dtype=torch.bool, device="cpu")
        specs = self._engine.specs()
        self._specs = {leaf[0]: leaf for leaf in specs.observations() + specs.actions()}
        described = json.loads((folder / "policy.json").read_bytes())
        spaces = described["env"].get("spaces", {})
        central = described["specs"].get("critic_observations", [])
        own = [leaf for leaf in specs.observations() if list(leaf[0]) not in central]
        self._seen = spaces.get("observation") or _assumed(own, "observation")
        self._taken = spaces.get("action") or _assumed(specs.actions(), "action")

    def reset(self, mask: Any = None) -> None:
        """Marks the next observation as an episode's first: in all rows, or those of `mask`."""
        rows = torch.as_tensor(True if mask is None else mask, dtype=torch.bool, device="cpu")
        self._is_init = self._is_init | (rows.reshape(len(self._is_init)) if rows.dim() else rows)

    def act(
        self, observation: Any, info: Mapping[str, Any] | None = None, *, deterministic: bool = True
    ) -> Any:
        """Returns the action in Gymnasium's form, or as tensors if the observation is tensors.

        Args:
            observation: As the environment returns it.
            info: Needed only if it holds the action mask.
            deterministic: If false, the action is sampled, with torch's global generator.
        """
        values = [(leaf, self._find(leaf, observation, info)) for leaf in self._seen]
        seen = [
            (leaf["key"], self._read(leaf, value)) for leaf, value in values if value is not None
        ]
        device = next((value.device for _, value in values if torch.is_tensor(value)), None)
        chosen = dict(leaves(self._engine.act(nested(seen), self._is_init, deterministic)))
        self._is_init = torch.zeros_like(self._is_init)
        actions = [
            (["", *leaf["path"]], self._written(leaf, chosen[tuple(leaf["key"])], device))
            for leaf in self._taken
        ]
        return _with_tuples(nested(actions)[""])

    def _find(self, leaf: dict[str, Any], observation: Any, info: Any) -> Any:
        """None if it is missing, which the engine allows for what only a critic reads."""
        with contextlib.suppress(LookupError, TypeError):
            return pick(info if leaf.get("in_info") else observation, leaf["path"])
        if leaf.get("in_info"):
            raise ValueError(f"the policy needs info, with the mask {leaf['path'][0]}")
        return None

    def _read(self, leaf: dict[str, Any], value: Any) -> torch.Tensor:
        key, _, low, _ = self._specs[tuple(leaf["key"])]
        shape = (*self._rows, *low.shape)
        if "masks" in leaf and isinstance(value, tuple) and np.ndim(value[0]) > 0:
            value = np.concatenate(value, axis=-1)
        given = (
            value.detach().cpu() if torch.is_tensor(value) else torch.from_numpy(np.array(value))
        )
        if "masks" in leaf and given.numel() == np.prod(shape):
            given = given.reshape(shape) > 0
        if given.shape != shape:
            raise ValueError(
                f"{'/'.join(key)} has the shape {list(given.shape)}, not {list(shape)}"
            )
        if leaf.get("start"):
            given = given - torch.from_numpy(np.array(leaf["start"]))
        kept = given.to(low.dtype)
        if not low.dtype.is_floating_point and not torch.equal(kept.to(given.dtype), given):
            raise ValueError(f"{'/'.join(key)} has values that {low.dtype} cannot hold")
        return kept.reshape(-1, *low.shape)

    def _written(self, leaf: dict[str, Any], action: torch.Tensor, device: Any) -> Any:
        if leaf.get("start"):
            action = action + torch.from_numpy(np.array(leaf["start"]))
        action = action if self._rows else action[0]
        if device is not None:
            return action.to(device)
        if action.dim() == 0 and self._specs[tuple(leaf["key"])][1] == "discrete":
            return int(action)
        return action.numpy().astype(leaf.get("own_dtype", action.numpy().dtype))


def _export_of(folder: Path, agent: str | None) -> Path:
    """Within an export of groups, the one that is asked for. Otherwise the folder itself."""
    files = [*folder.glob("policy.json")] or sorted(folder.glob("*/policy.json"))
    if not files or (folder / "config.yaml").is_file():
        return folder
    groups = {file.parent: json.loads(file.read_bytes()).get("group") for file in files}
    for own, group in groups.items():
        if own == folder if agent is None else group and agent in (group["name"], *group["agents"]):
            return own
    names = ", ".join(group["name"] for group in groups.values() if group)
    if not names and agent is None:
        return folder
    raise ValueError(
        f"agent is {agent!r}, but must be one of the groups {names}, or an agent in one"
        if names
        else f"agent is {agent!r}, but the policy was trained for an environment with only one"
    )


def load(
    path: str | os.PathLike[str],
    num_envs: int | None = None,
    *,
    env: Callable[..., Any] | None = None,
    model: Callable[..., Any] | None = None,
    agent: str | None = None,
    best: bool = False,
) -> Policy:
    """Loads a trained policy, on the CPU. This runs any code that the folder names.

    Args:
        path: A run folder, one of its checkpoints, or an export.
        num_envs: The batch size, for observations and actions of a vector environment.
        env: The run's environment factory, if that can no longer be imported under its old name.
        model: The same for its model factory.
        agent: In a multi-agent run, the name of a group or of one of its agents. The policy acts
            for one agent, on that agent's observations.
        best: Whether to use the run's best policy instead of its final one.
    """
    announce()
    folder = _export_of(_core.best_of(Path(path)) if best else Path(path), agent)
    if (folder / "policy.json").is_file():
        identifier = json.loads((folder / "policy.json").read_bytes())["model"]["id"]
        with standing_in(identifier, model):
            return Policy(folder, num_envs)
    if not (folder / "config.yaml").is_file():
        raise FileNotFoundError(f"{folder} is neither a run nor an export")
    identifier = _core.Config.load(str(folder / "config.yaml"), []).peek("model.id", "")
    with tempfile.TemporaryDirectory() as scratch:
        export(folder, Path(scratch, "export"), env=env, model=model)
        with standing_in(identifier, model):
            return Policy(_export_of(Path(scratch, "export"), agent), num_envs)
