"""The `tandem` command, and the main function of the processes that a run starts."""

from __future__ import annotations

import os
import signal
import sys

from . import _core
from ._config import shipped
from ._host import announce


def main() -> None:
    words = ["tandem", *sys.argv[1:]]
    if len(words) > 2 and words[1] in ("train", "check-env", "sweep"):
        words[2] = shipped(words[2])
    # A worker has its parent's path.
    if words[1:2] != ["--tandem-worker"]:
        sys.path.insert(0, "")
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    announce()
    # A worker ends without Python's help, which would lose what is still buffered.
    if reconfigure := getattr(sys.stdout, "reconfigure", None):
        reconfigure(line_buffering=True)
    sys.exit(_core.command_line([os.fsencode(word) for word in words]))


if __name__ == "__main__":
    main()
