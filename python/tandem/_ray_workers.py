"""What runs in Ray's workers. _ray_job.py makes Ray actors of these classes, and calls them."""

from __future__ import annotations

import contextlib
import dataclasses
import os
import socket
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from . import _config, _core
from ._engine_call import Update, Watcher
from ._errors import ConfigError
from ._host import announce

# How long a network file system may take to show a new file.
_VISIBLE_S = 3
_LAST_WORDS_BYTES = 2000


@dataclasses.dataclass(frozen=True)
class Place:
    """Where Ray has put a learner."""

    node: str
    address: str
    """The one at which Ray reaches that node."""
    interfaces: dict[str, list[str]]
    """The addresses of each, with the one that the engine would use first."""
    free_ports: list[int]


def _extend_path(folders: Sequence[str]) -> None:
    """At the end, so that what a runtime environment has brought comes first."""
    sys.path += [folder for folder in folders if folder not in sys.path]


def _token_file(token: str) -> str:
    """The path of a file without a name, which ends with this process however that ends."""
    with tempfile.TemporaryFile() as file:
        file.write(token.encode())
        return f"/proc/self/fd/{os.dup(file.fileno())}"


def _free_ports(address: str, count: int) -> list[int]:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    with contextlib.ExitStack() as stack:
        sockets = [stack.enter_context(socket.socket(family)) for _ in range(count)]
        for each in sockets:
            each.bind((address, 0))
        return [each.getsockname()[1] for each in sockets]


def _printed_since(offset: int) -> str:
    """The end of this worker's stderr, if Ray keeps that in a file."""
    log = Path("/proc/self/fd/2")
    if not log.is_file():
        return ""
    with log.open("rb") as file:
        file.seek(max(offset, log.stat().st_size - _LAST_WORDS_BYTES))
        return file.read().decode(errors="replace").strip()


class LearnerWorker:
    """One rank, for one attempt. It needs two threads, so that `stop` gets past `learn`."""

    def __init__(self, folders: Sequence[str]) -> None:
        _extend_path(folders)

    def locate(self, out: Path, marker: Path) -> Place:
        """`marker` is a file that the caller has made on the file system of `out`."""
        # Ray puts a psutil of its own on the path.
        import ray  # isort: skip
        import psutil

        address = ray.util.get_node_ip_address()
        deadline = time.monotonic() + _VISIBLE_S
        while not marker.exists():
            if time.monotonic() > deadline:
                raise ConfigError(
                    f"out must be on a file system that the caller and all learners share, but "
                    f"the node {address} does not see the caller's {marker.parent}, where {out} is"
                )
            time.sleep(0.1)
        interfaces = {
            name: [
                each.address
                for family in (socket.AF_INET, socket.AF_INET6)
                for each in addresses
                if each.family == family
            ]
            for name, addresses in psutil.net_if_addrs().items()
        }
        node = ray.get_runtime_context().get_node_id()
        return Place(node, address, interfaces, _free_ports(address, 2))

    def learn(
        self,
        config_text: str,
        add_defaults: bool,
        keys: Mapping[str, str],
        variables: Mapping[str, str],
        token: str,
        callback: Callable[[Update], object] | None,
        progress: bool,
    ) -> str | None:
        """Gives None if the run has finished, or else why it was interrupted."""
        os.environ.update(variables)
        config = _config.from_text(config_text)
        for name, value in {**keys, "actors.token_file": _token_file(token)}.items():
            config.set(name, value)
        if add_defaults:
            config.add_new_defaults()
        announce()
        interrupted, message = _core.train(config, Watcher(callback, progress), False)
        return message if interrupted else None

    def stop(self) -> None:
        _core.request_stop()


class ActorWorker:
    """One of Tandem's actors. Ray starts it again, and repeats `collect`, if its process dies."""

    def __init__(self, folders: Sequence[str]) -> None:
        _extend_path(folders)

    def collect(self, learner: str, token: str, device: str, wait_s: float) -> str | None:
        """Gives None once the job is over, or else why this actor has given up."""
        announce()
        options = {"connect": learner, "token-file": _token_file(token), "device": device}
        words = ["tandem", "actor", *(f"--{name}={value}" for name, value in options.items())]
        offset = os.fstat(2).st_size
        if _core.command_line([word.encode() for word in (*words, f"--wait={wait_s}")]) == 0:
            return None
        return _printed_since(offset) or "see the log of its Ray worker"
