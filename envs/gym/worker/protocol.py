"""What passes between this process and python_batch.cc.

A text, and a whole message, is its length as a little-endian uint64, and then its bytes. Each
request has an answer, which starts with DONE, FAILED or BAD_OPTION. After the last two comes the
error. After DONE comes a text with a warning in each line, and then the following. Arrays are raw,
with a row for each environment. A mask has a bool for each, and leaves the other rows as they are.

| Request | Answer |
| --- | --- |
| The job, as JSON | A text of JSON: the spaces' leaves; then each leaf's two bounds |
| RESET, a mask, uint32 seeds | The observation's leaves; then the numbers of `info` |
| STEP, a mask, each row's action leaves | Those leaves, a float32 reward, two flags, and `info` |
| GET_STATES | A text for each row; nothing if the environment has no state calls |
| SET_STATES, a text for each row | Nothing. An empty text leaves its row as it is |
| GET_GENERATORS | The state of the global random generators |
| SET_GENERATORS, such a state | Nothing |
| STEP_AND_RESET, a mask, seeds, actions | As for STEP; if rows end, also one for their RESET |

With several agents, the observation's leaves are each agent's with its flag `acts`, and then those
of the global state. In place of the reward come each agent's, with its three flags.
"""

from __future__ import annotations

import struct

DONE, FAILED, BAD_OPTION = b"\0", b"\1", b"\2"
RESET, STEP, GET_STATES, SET_STATES, GET_GENERATORS, SET_GENERATORS, STEP_AND_RESET = range(7)
LENGTH = struct.Struct("<Q")


class BadOptionError(Exception):
    """The job's fault, and not the environment's."""


class BadValueError(Exception):
    """The environment returned something wrong. A traceback would show only the worker."""


def text(content: bytes) -> bytes:
    return LENGTH.pack(len(content)) + content


def texts_in(data: memoryview) -> list[memoryview]:
    found = []
    while data:
        end = LENGTH.size + LENGTH.unpack_from(data)[0]
        found.append(data[LENGTH.size : end])
        data = data[end:]
    return found
