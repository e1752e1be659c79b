"""Names the machine that figures were taken on."""

import os
import platform
import re
from pathlib import Path


def describe() -> str:
    info = Path("/proc/cpuinfo").read_text()
    fields = dict(re.findall(r"^(.+?)\s*: (.*)$", info, re.MULTILINE))
    name = fields.get("model name", platform.machine())
    # Virtual machines often hide the generation from the name.
    if "cpu family" in fields:
        vectors = "AVX-512" if "avx512f" in info else "AVX2" if "avx2" in info else "no AVX2"
        name += f" (family {fields['cpu family']}, model {fields['model']}, {vectors})"
    return f"{len(os.sched_getaffinity(0))} cores of {name}"
