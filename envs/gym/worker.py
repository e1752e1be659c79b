"""Runs a batch of one Gymnasium environment for gym_env.cc, which holds this text.

Every message is its length as a little-endian uint64, then its bytes. An answer starts with one
of DONE, FAILED and BAD_OPTION. Arrays are raw, with a row for each environment.

| Request | Answer |
| --- | --- |
| JSON: id, batch, args | JSON of the spaces' leaves as a message, then each leaf's two bounds |
| "R", a bool mask, uint32 seeds | The observation's leaves |
| "S", the action's leaves | Those, a float32 reward, terminated and truncated |
"""

from __future__ import annotations

import ast
import fcntl
import importlib
import json
import os
import select
import signal
import socket
import struct
import sys
import traceback
from collections.abc import Iterator
from typing import Any

DONE, FAILED, BAD_OPTION = b"\0", b"\1", b"\2"
LENGTH = struct.Struct("<Q")
# The step's own entries, which a Dict observation must not hide.
TAKEN = {"action", "reward", "done", "terminated", "truncated", "next"}
WORDS = {"true": True, "false": False, "null": None, "inf": float("inf"), "-inf": float("-inf")}

try:
    import gymnasium
    import numpy as np
    from gymnasium import spaces

    MISSING = None
except ImportError as error:
    MISSING = f"{sys.executable} cannot run Gymnasium ({error}); install it with: "
    MISSING += f"{sys.executable} -m pip install gymnasium"


class BadOptionError(Exception):
    """The job's fault, and not the environment's."""


class Leaf:
    """One array of a space, with a row for each environment."""

    def __init__(self, key: list[str], path: tuple[Any, ...], space: Any, batch: int) -> None:
        self.key, self.path, self.space = key, path, space
        self.start = 0
        if isinstance(space, spaces.Box):
            self.kind = "box"
            dtype = np.dtype(np.float32) if space.dtype == np.float64 else space.dtype
            low, high = space.low, space.high
        elif isinstance(space, spaces.MultiBinary):
            self.kind, dtype, low, high = "binary", np.dtype(np.int8), 0, 1
        elif isinstance(space, (spaces.Discrete, spaces.MultiDiscrete)):
            single = isinstance(space, spaces.Discrete)
            self.kind, dtype = "discrete" if single else "multi", np.dtype(np.int64)
            self.start, low, high = space.start, 0, (space.n if single else space.nvec) - 1
        else:
            raise BadOptionError(f"the space {space} of {'/'.join(key)} is not supported")
        with np.errstate(over="ignore"):
            self.bounds = [np.broadcast_to(end, space.shape).astype(dtype) for end in (low, high)]
        self.rows = np.zeros((batch, *space.shape), dtype)

    def describe(self) -> dict[str, Any]:
        shape = [int(size) for size in self.space.shape]
        return {"key": self.key, "kind": self.kind, "shape": shape, "dtype": self.rows.dtype.name}

    def store(self, row: int, value: Any) -> None:
        for step in self.path:
            value = value[step]
        if np.shape(value) != self.space.shape:
            raise ValueError(
                f"{'/'.join(self.key)} has the shape {np.shape(value)}, unlike {self.space}"
            )
        self.rows[row] = value - self.start if self.kind in ("discrete", "multi") else value

    def read(self, data: memoryview) -> list[Any]:
        """Each row of an action, as the environment takes it."""
        if self.kind == "discrete":
            return [index + int(self.start) for index in data.cast("q")]
        rows = np.frombuffer(data, self.rows.dtype).reshape(self.rows.shape)
        if self.kind == "box":
            rows = rows.astype(self.space.dtype).clip(self.space.low, self.space.high)
        else:
            rows = (rows + self.start).astype(self.space.dtype)
        return [rows[row, ...] for row in range(len(rows))]


def parts_of(space: Any) -> list[tuple[Any, Any]] | None:
    if isinstance(space, spaces.Dict):
        return list(space.spaces.items())
    return list(enumerate(space.spaces)) if isinstance(space, spaces.Tuple) else None


def leaves_of(space: Any, key: list[str], batch: int, path: tuple[Any, ...] = ()) -> list[Leaf]:
    parts = parts_of(space)
    if parts is None:
        return [Leaf(key, path, space, batch)]
    return [
        leaf
        for name, part in parts
        for leaf in leaves_of(part, [*key, str(name)], batch, (*path, name))
    ]


def assemble(space: Any, values: Iterator[Any]) -> Any:
    parts = parts_of(space)
    if parts is None:
        return next(values)
    built = {name: assemble(part, values) for name, part in parts}
    return built if isinstance(space, spaces.Dict) else tuple(built.values())


def typed(text: str) -> Any:
    """A number, flag or Python literal if the text spells one, and otherwise the text."""
    if text.lower() in WORDS:
        return WORDS[text.lower()]
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return text


def with_lists(value: Any) -> Any:
    """A config's list of maps arrives as the sections 0, 1 and so on."""
    if not isinstance(value, dict):
        return value
    inner = {name: with_lists(part) for name, part in value.items()}
    numbered = inner and list(inner) == [str(i) for i in range(len(inner))]
    return list(inner.values()) if numbered else inner


def keywords(entries: list[dict[str, Any]]) -> dict[str, Any]:
    result: dict[str, Any] = {}
    for entry in entries:
        *sections, name = entry["name"].split(".")
        level = result
        for section in sections:
            level = level.setdefault(section, {})
        values = [typed(item) for item in entry["items"]]
        level[name] = values if entry["is_list"] else values[0]
    return {name: with_lists(value) for name, value in result.items()}


def make(env_id: str, options: dict[str, Any]) -> Any:
    wrappers = options.pop("wrappers", [])
    env = gymnasium.make(env_id, **options)
    for wrapper in wrappers if isinstance(wrappers, list) else [wrappers]:
        given = dict(wrapper) if isinstance(wrapper, dict) else {"id": wrapper}
        module, _, name = str(given.pop("id", "")).rpartition(":")
        found = getattr(importlib.import_module(module or "gymnasium.wrappers"), name, None)
        if not callable(found):
            raise BadOptionError(f"{wrapper!r} needs the id of a Gymnasium wrapper, or MODULE:NAME")
        env = found(env, **given)
    return env


class Batch:
    def __init__(self, job: dict[str, Any]) -> None:
        if MISSING:
            raise BadOptionError(MISSING)
        size = job["batch"]
        try:
            self.envs = [make(job["id"], keywords(job["args"])) for _ in range(size)]
        except (gymnasium.error.Error, ImportError) as error:
            raise BadOptionError(f"{error} (in {sys.executable})") from None
        except TypeError:
            raise BadOptionError(traceback.format_exc().rstrip()) from None

        seen, self.action_space = self.envs[0].observation_space, self.envs[0].action_space
        spread = isinstance(seen, spaces.Dict) and not TAKEN & set(seen.spaces)
        self.observation = leaves_of(seen, [] if spread else ["observation"], size)
        self.action = leaves_of(self.action_space, ["action"], size)
        self.reward = np.zeros(size, np.float32)
        self.flags = np.zeros((2, size), bool)
        self.started = [False] * size

    def describe(self) -> list[Any]:
        groups = {"observation": self.observation, "action": self.action}
        described = {name: [leaf.describe() for leaf in group] for name, group in groups.items()}
        text = json.dumps(described).encode()
        bounds = [end for leaf in self.observation + self.action for end in leaf.bounds]
        return [LENGTH.pack(len(text)), text, *(end.tobytes() for end in bounds)]

    def reset(self, data: memoryview) -> list[Any]:
        size = len(self.envs)
        seeds = np.frombuffer(data[size:], np.uint32)
        for row in np.flatnonzero(np.frombuffer(data[:size], bool)):
            self.store(row, self.envs[row].reset(seed=int(seeds[row]))[0])
            self.flags[:, row], self.started[row] = False, True
        return [leaf.rows for leaf in self.observation]

    def step(self, data: memoryview) -> list[Any]:
        columns = []
        for leaf in self.action:
            columns.append(leaf.read(data[: leaf.rows.nbytes]))
            data = data[leaf.rows.nbytes :]
        # Gymnasium forbids a step after an episode's end, so such a row stays as it is.
        terminated, truncated = self.flags.tolist()
        self.reward.fill(0)
        for row, env in enumerate(self.envs):
            if not self.started[row]:
                raise ValueError(f"row {row} was stepped before it was reset")
            if not (terminated[row] or truncated[row]):
                action = assemble(self.action_space, (column[row] for column in columns))
                seen, reward, self.flags[0, row], self.flags[1, row], _ = env.step(action)
                self.reward[row : row + 1] = reward
                self.store(row, seen)
        return [*(leaf.rows for leaf in self.observation), self.reward, self.flags]

    def store(self, row: int, observation: Any) -> None:
        for leaf in self.observation:
            leaf.store(row, observation)


def exit_with_parent(lifeline: int) -> None:
    """The kernel does it, since a simulator that hangs may hold the interpreter's lock."""
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
    watch = select.poll()
    watch.register(lifeline)
    if watch.poll(0):
        sys.exit(1)


def serve(connection: socket.socket) -> None:
    incoming = connection.makefile("rb")
    batch = None
    while header := incoming.read(LENGTH.size):
        request = memoryview(incoming.read(LENGTH.unpack(header)[0]))
        try:
            if batch is None:
                batch = Batch(json.loads(bytes(request)))
                parts = batch.describe()
            else:
                parts = (batch.reset if request[0] == ord("R") else batch.step)(request[1:])
            answer = b"".join([DONE, *parts])
        except BadOptionError as error:
            answer = BAD_OPTION + str(error).encode(errors="replace")
        except Exception:
            answer = FAILED + traceback.format_exc().rstrip().encode(errors="replace")
        connection.sendall(LENGTH.pack(len(answer)) + answer)
    for env in batch.envs if batch else []:
        env.close()


def main() -> None:
    lifeline, channel = map(int, sys.argv[-2:])
    del sys.argv[-2:]
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for descriptor in (lifeline, channel):
        os.set_inheritable(descriptor, False)
    exit_with_parent(lifeline)
    serve(socket.socket(fileno=channel))


if __name__ == "__main__":
    main()
