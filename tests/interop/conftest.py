import subprocess

import pytest


def _runner(program):
    def run(*arguments, fails=False):
        done = subprocess.run([program, *arguments], capture_output=True, text=True, check=False)
        assert done.returncode == int(fails), done.stderr
        return done.stderr if fails else done.stdout

    return run


@pytest.fixture(scope="session")
def bridge():
    return _runner("tests/interop/bridge")


@pytest.fixture(scope="session")
def tandem():
    return _runner("cli/tandem")


@pytest.fixture(scope="session")
def func_bridge():
    return _runner("tests/interop/func_bridge")
