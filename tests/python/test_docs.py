"""Runs the Python in the docs, and the guides from top to bottom, as a reader would."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from runs import COMMAND, ROOT, python

BLOCK = re.compile(r'^```(\w*)(?: title="(.+?)")?\n(.*?)^```', re.DOTALL | re.MULTILINE)


def follow(guide):
    """Saves each block that has a title, runs the others, and gives all that they print."""
    commands = Path("bin").absolute()
    commands.mkdir()
    for name, words in {"tandem": COMMAND, "python": [sys.executable]}.items():
        (commands / name).write_text(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n')
        (commands / name).chmod(0o755)
    variables = os.environ | {"PATH": f"{commands}{os.pathsep}{os.environ['PATH']}"}
    printed = ""
    for language, title, text in BLOCK.findall((ROOT / f"docs/guides/{guide}.md").read_text()):
        if title:
            Path(title).write_text(text)
        elif language in ("python", "sh"):
            Path("script").write_text(text)
            words = [sys.executable] if language == "python" else ["bash", "-eo", "pipefail"]
            done = subprocess.run(
                [*words, "script"], env=variables, capture_output=True, text=True, timeout=400
            )
            assert done.returncode == 0, text + done.stderr
            printed += done.stdout
    return printed


def figure(printed, label):
    return float(re.search(rf"^{label} (-?[\d.]+)", printed, re.MULTILINE)[1])


@pytest.mark.parametrize("page", ["README.md", "docs/python.md", "docs/sweeps.md"])
def test_the_code_of_a_page_runs(page):
    blocks = [
        text for kind, _, text in BLOCK.findall((ROOT / page).read_text()) if kind == "python"
    ]
    assert blocks
    python("-c", "\n".join(blocks))


def test_tutorial():
    printed = follow("tutorial")
    assert "same weights: True" in printed
    assert figure(printed, "thrust 0.1: return") > 5
    assert figure(printed, "docked of 100:") >= 95


def test_speed():
    printed = follow("speed")
    assert 50 < sum(figure(printed, part) for part in ("wait_s", "update_s", "communicate_s")) < 103


def test_debugging():
    printed = follow("debugging")
    assert figure(printed, "none:") < 100 < 400 < figure(printed, "gru:")


def test_cluster():
    resumed, unbroken = re.findall(r'"weights_sha256": "(\w+)"', follow("cluster"))
    assert resumed == unbroken


def test_custom_algorithm():
    assert figure(follow("custom_algorithm"), "score:") >= 300


def test_from_sb3_and_rllib():
    assert figure(follow("from_sb3_and_rllib"), "score:") >= 400


def test_every_guide_with_something_to_run_has_a_test():
    for guide in ROOT.glob("docs/guides/*.md"):
        runs = any(kind in ("python", "sh") for kind, _, _ in BLOCK.findall(guide.read_text()))
        assert not runs or f"test_{guide.stem}" in globals()
