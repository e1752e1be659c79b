"""Turns on loopback in a new network namespace. As a script, it then runs its arguments."""

import fcntl
import os
import socket
import struct
import sys
from pathlib import Path

SIOCSIFFLAGS, SIOCSIFADDR, IFF_UP = 0x8914, 0x8916, 1


def set_up_loopback(addresses_by_label):
    # Only a new namespace has no address at all, not even on loopback.
    assert Path("/proc/net/fib_trie").read_text().count("LOCAL") == 0, "needs a new namespace"
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
        for label, address in addresses_by_label.items():
            parts = label.encode(), socket.AF_INET, socket.inet_aton(address)
            fcntl.ioctl(control, SIOCSIFADDR, struct.pack("16sH2x4s16x", *parts))


if __name__ == "__main__":
    set_up_loopback({})
    os.execvp(sys.argv[1], sys.argv[1:])
