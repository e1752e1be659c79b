"""What `python -c` runs. It receives the modules of worker/ from Tandem, and starts them.

They are imported from memory, so that a node needs no file of Tandem's but the program.
"""

from __future__ import annotations

import importlib
import importlib.abc
import importlib.util
import json
import socket
import sys
from importlib.machinery import ModuleSpec

PACKAGE = "tandem_worker"


class Importer(importlib.abc.SourceLoader):
    def __init__(self, files: dict[str, str]) -> None:
        self.sources = {f"{PACKAGE}/{name}": text.encode() for name, text in files.items()}

    def get_filename(self, fullname: str) -> str:
        module = f"{PACKAGE}.__init__" if fullname == PACKAGE else fullname
        return module.replace(".", "/") + ".py"

    def get_data(self, path: str) -> bytes:
        return self.sources[path]

    def find_spec(self, fullname: str, *_: object) -> ModuleSpec | None:
        known = self.get_filename(fullname) in self.sources
        return importlib.util.spec_from_loader(fullname, self) if known else None


def main() -> None:
    lifeline, channel = map(int, sys.argv[-2:])
    del sys.argv[-2:]
    connection = socket.socket(fileno=channel)
    incoming = connection.makefile("rb")
    size = int.from_bytes(incoming.read(8), "little")
    sys.meta_path.insert(0, Importer(json.loads(incoming.read(size))))
    importlib.import_module(f"{PACKAGE}.process").prepare(lifeline, channel)
    importlib.import_module(f"{PACKAGE}.server").serve(incoming, connection)


if __name__ == "__main__":
    main()
