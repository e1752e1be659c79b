"""train_on_ray: what it refuses, and then ray_cases.py on a real Ray.

Ray looks for outside addresses, so it gets a network namespace that has only loopback. The
namespace of processes ends all that Ray has started, however the test ends.
"""

import importlib.util
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import tandem
from runs import SMALL, isolated


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ({"out": None}, "out is required on Ray"),
        ({"out": "$TANDEM_UNSET/run"}, '"out" needs the variable TANDEM_UNSET'),
        ({"num_learners": 0}, "num_learners must be a whole number of at least 1, not 0"),
        ({"num_actors": 1.5}, "num_actors must be a whole number of at least 0, not 1.5"),
        ({"learners": {"restarts": -1}}, "learners.restarts must be"),
        ({"actors": {"transport": "collective"}}, "actors.transport must be tcp"),
        ({"actor_resources": {"GPU": 1}}, "actor_resources takes num_cpus, .* but has GPU"),
        ({"learner_resources": {"num_cpus": 0}}, "learner_resources must reserve something"),
    ],
)
def test_bad_arguments_are_refused_before_ray_is_needed(keys, complaint, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(tandem.ConfigError, match=complaint):
        tandem.train_on_ray(SMALL, **{"out": "run", **keys})


def test_without_ray_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(ImportError, match="pip install ray"):
        tandem.train_on_ray(SMALL, "run")


def test_on_a_real_ray():
    if importlib.util.find_spec("ray") is None:
        pytest.skip("Ray is not installed")
    # Ray's sockets need a short path.
    with tempfile.TemporaryDirectory(dir="/tmp") as short:
        variables = {name: value for name, value in os.environ.items() if name[:4] != "RAY_"}
        variables |= {"HOME": short, "RAY_TMPDIR": short, "RAY_USAGE_STATS_ENABLED": "0"}
        # This process has unpacked it, and put it on the path.
        variables.pop("TANDEM_WHEEL", None)
        cases = Path(__file__).with_name("ray_cases.py")
        inner = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "--noconftest", cases]
        words = [*isolated(), *inner, f"--basetemp={short}/cases"]
        assert subprocess.run(words, env=variables, timeout=630, check=False).returncode == 0
