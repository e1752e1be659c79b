import subprocess

import pytest


def _runner(program):
    def run(*arguments, fails=False, status=0):
        done = subprocess.run([program, *arguments], capture_output=True, text=True, check=False)
        assert done.returncode == (status or int(fails)), done.stderr
        return done.stderr if fails or status else done.stdout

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


@pytest.fixture(scope="session")
def env_bridge():
    return _runner("tests/interop/env_bridge")


@pytest.fixture(scope="session")
def objectives_bridge():
    return _runner("tests/interop/objectives_bridge")
