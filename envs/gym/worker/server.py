"""Answers Tandem's requests until it hangs up, and then closes the environments."""

from __future__ import annotations

import contextlib
import importlib
import json
import os
import select
import socket
import sys
import time
import traceback
from collections.abc import Callable
from typing import Any, BinaryIO

from . import protocol
from .protocol import LENGTH, BadOptionError, BadValueError

# Waking a process that sleeps can take longer than a step of some small environments.
YIELD_S = 0.002


def require_gymnasium() -> None:
    try:
        importlib.import_module("gymnasium")
    except ImportError as error:
        raise BadOptionError(
            f"{sys.executable} cannot run Gymnasium ({error}); install it with: "
            f"{sys.executable} -m pip install gymnasium"
        ) from None


def batch_for(
    job: dict[str, Any], closing: contextlib.ExitStack, warn: Callable[[str], None]
) -> Any:
    # Only now, since they import Gymnasium.
    from .agents import agents_batch
    from .instances import single_batch
    from .vector import vector_batch

    kinds = {"gym": single_batch, "gymvec": vector_batch, "pettingzoo": agents_batch}
    return kinds[job["prefix"]](job, closing, warn)


class Server:
    def __init__(self, closing: contextlib.ExitStack) -> None:
        self.closing = closing
        self.warnings: list[str] = []
        self.batch: Any = None
        self.handlers: dict[int, Callable[[memoryview], list[Any]]] = {}

    def start(self, request: bytes) -> list[Any]:
        require_gymnasium()
        # Only now, since it imports Gymnasium.
        from .video import Video, with_render_mode

        job = json.loads(request)
        filmed = bool(job["video"])
        job = with_render_mode(job) if filmed else job
        self.batch = batch_for(job, self.closing, self.warnings.append)
        self.handlers = (Video(job, self.batch, self.closing) if filmed else self.batch).handlers()
        return list(self.batch.describe())

    def answer(self, request: bytes) -> bytes:
        try:
            if self.handlers:
                parts = self.handlers[request[0]](memoryview(request)[1:])
            else:
                parts = self.start(request)
        except BadOptionError as error:
            return protocol.BAD_OPTION + str(error).encode(errors="replace")
        except BadValueError as error:
            return protocol.FAILED + str(error).encode(errors="replace")
        except Exception:
            return protocol.FAILED + traceback.format_exc().rstrip().encode(errors="replace")
        lines = [" ".join(warning.split()) for warning in self.warnings]
        warnings = "\n".join(lines).encode(errors="replace")
        self.warnings.clear()
        return b"".join([protocol.DONE, protocol.text(warnings), *parts])

    def take_next_request(self) -> bytes:
        if self.batch is None:
            return b""
        request: bytes = self.batch.next_request
        self.batch.next_request = b""
        return request


def serve(incoming: BinaryIO, connection: socket.socket) -> None:
    # A connection breaks when Tandem is killed.
    with contextlib.ExitStack() as closing, contextlib.suppress(ConnectionError):
        server = Server(closing)
        requests = select.poll()
        requests.register(connection, select.POLLIN)
        while header := incoming.read(LENGTH.size):
            answers = protocol.text(server.answer(incoming.read(LENGTH.unpack(header)[0])))
            if request := server.take_next_request():
                answers += protocol.text(server.answer(request))
            connection.sendall(answers)
            sleep_at = time.monotonic() + YIELD_S
            while not requests.poll(0) and time.monotonic() < sleep_at:
                os.sched_yield()
