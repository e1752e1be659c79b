"""The check that no source of a unit can call another one's private function by mistake."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path("tools/python/check_units.py").absolute()
PRIVATE = "namespace {\n\nstd::function<void(int)> Scale(int x) {}\n\n}  // namespace\n"
CALLER = '#include "tandem/a/scale.h"\nvoid Run() { %s(1); }\n'


@pytest.mark.parametrize(
    ("name", "text", "clashes"),
    [
        ("a/other.cc", PRIVATE.replace("int x", "double x"), True),
        ("a/other.cc", CALLER % "Scale", True),
        ("a/other.cc", CALLER % "spec.Scale", False),
        ("a/other.cc", PRIVATE.replace("Scale", "Shift"), False),
        ("a/other.cc", "namespace {\nstruct Scale {};\n}  // namespace\n", True),
        ("b/other.cc", PRIVATE, False),
    ],
)
def test_a_private_function_has_its_name_to_itself(tmp_path, name, text, clashes):
    files = {"a/scale.h": "double Scale(double x);\n", "a/owner.cc": PRIVATE, name: text}
    for file, content in files.items():
        (tmp_path / file).parent.mkdir(exist_ok=True)
        (tmp_path / file).write_text(content)
    run = subprocess.run(
        [sys.executable, "-B", SCRIPT, *files],
        cwd=tmp_path,
        env={"PYTHONPATH": str(SCRIPT.parent)},
        capture_output=True,
        text=True,
    )
    assert run.returncode == clashes, run.stderr
    assert ("Scale is private to a/o" in run.stdout) == clashes
