"""The tests run on the wheel in the folder TANDEM_WHEEL, or else on the installed package."""

import importlib
import os
import signal
import sys
import tempfile
import zipfile
from pathlib import Path

import pytest

FOLDERS = [str(Path(__file__).parent.absolute())]
if folder := os.environ.get("TANDEM_WHEEL"):
    (wheel,) = Path(folder).glob("*.whl")
    FOLDERS.append(tempfile.mkdtemp(dir=os.environ["TEST_TMPDIR"]))
    with zipfile.ZipFile(wheel) as packed:
        packed.extractall(FOLDERS[-1])
sys.path[:0] = FOLDERS
os.environ["PYTHONPATH"] = os.pathsep.join(FOLDERS)
importlib.import_module("tandem")
# A shell starts a background job with Ctrl-C ignored, and Python keeps it so.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
