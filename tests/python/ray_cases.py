"""train_on_ray on a Ray of two nodes. test_ray.py runs this, in namespaces of its own."""

import os
import signal
import sys
import time
from pathlib import Path

import pytest
import ray
from ray.cluster_utils import Cluster

import tandem
from loopback import set_up_loopback
from runs import COMMAND, ROOT, ROUND, SMALL, digest, events, python, running, train, wait_until
from user_models import with_dropout
from user_simulators import Reinforce, Walk

# Their addresses, under labels of the loopback interface.
NODES = {"lo:a": "127.0.0.2", "lo:b": "127.0.0.3"}
# Each node has one of these.
ONE_FOR_EACH_NODE = {"resources": {"seat": 1}}


@pytest.fixture(scope="module", autouse=True)
def cluster():
    set_up_loopback(NODES)
    nodes = Cluster(shutdown_at_exit=False)
    try:
        for address in NODES.values():
            nodes.add_node(
                node_ip_address=address,
                num_cpus=2,
                num_gpus=0,
                resources={"seat": 1},
                object_store_memory=80 << 20,
                include_dashboard=False,
            )
        os.environ["RAY_ADDRESS"] = nodes.address
        ray.init()
        yield
    finally:
        ray.shutdown()
        nodes.shutdown()


def workers():
    """The processes that Ray has given to Tandem, as their pids and their titles."""
    found = {}
    for file in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            title = file.read_text()
        except OSError:
            continue
        if title.startswith(("ray::LearnerWorker", "ray::ActorWorker")):
            found[int(file.parent.name)] = title
    return found


@pytest.fixture(autouse=True)
def leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    wait_until(lambda: not workers() and ray.available_resources().get("CPU") == 4)
    assert not list(tmp_path.glob(".tandem-*"))


def once(folder, name):
    """True for the first call, in whichever process."""
    try:
        (folder / name).touch(exist_ok=False)
    except FileExistsError:
        return False
    return True


def test_it_ends_on_the_calm_runs_weights_through_a_killed_actor_and_a_killed_learner(tmp_path):
    out = tmp_path / "run"
    keys = {"total_frames": 8 * ROUND, "model": lambda specs: with_dropout(specs, 0.1)}

    def disturb(update):
        def joined():
            return [each["pid"] for each in events(tandem.Run(out), "actor_joined")]

        if update.frames == ROUND:
            first = joined()[0]
            assert Path(f"/proc/{first}/cmdline").read_text().startswith("ray::ActorWorker")
            # The token keeps out even this user's own actors.
            address = events(tandem.Run(out), "listening")[0]["address"]
            stranger = python(*COMMAND[1:], "actor", "--connect", address, "--wait=0", status=1)
            assert "token" in stranger.stderr
            # It is the only one, so the run goes on only if Ray brings it back.
            os.kill(first, signal.SIGKILL)
        if update.frames == 5 * ROUND and once(tmp_path, "killed"):
            assert len(set(joined())) == 2
            wait_until(lambda: events(tandem.Run(out), "checkpoint"))
            assert os.environ["MASTER_ADDR"] == ray.util.get_node_ip_address()
            os.kill(os.getpid(), signal.SIGKILL)

    run = tandem.train_on_ray(
        SMALL,
        "run",
        num_learners=2,
        num_actors=1,
        learner_resources=ONE_FOR_EACH_NODE,
        callback=disturb,
        checkpoint={"every_frames": 3 * ROUND},
        **keys,
    )
    assert [each["frames"] for each in events(run, "resumed")] == [3 * ROUND]
    assert events(run, "actor_lost")
    assert {each["address"].partition(":")[0] for each in events(run, "listening")} <= {
        *NODES.values()
    }
    assert "interface: lo:" in (out / "config.yaml").read_text()
    assert digest(run) == digest(train(learners={"count": 2}, **keys))
    assert tandem.load(run).act([0, 0, 0, 0]) in (0, 1)


def test_ctrl_c_saves_a_run_of_the_users_simulator_and_algorithm():
    script = """
import tandem
from runs import SMALL
from user_simulators import Reinforce, Walk

class Own(Reinforce): pass

tandem.register_algorithm("own", Own)
tandem.train_on_ray(SMALL, "run", env=Walk, algorithm="own", num_actors=1, total_frames=1e9)
"""
    with running([sys.executable, "-c", script], process_group=0) as process:
        wait_until(
            lambda: (
                process.poll() is not None
                or (Path("run/metrics.jsonl").exists() and tandem.Run("run").metrics)
            )
        )
        os.killpg(process.pid, signal.SIGINT)
        said = process.communicate(timeout=100)[1]
    assert "KeyboardInterrupt: interrupted; to go on from frame" in said
    run = tandem.Run("run")
    (saved,) = events(run, "checkpoint")
    tandem.register_algorithm("own", Reinforce)
    calm = train(env=Walk, algorithm="own", total_frames=saved["frames"])
    assert run.metrics["updates"] == calm.metrics["updates"]
    assert run.metrics["episodes"] == calm.metrics["episodes"]


def test_a_bad_config_is_not_tried_again(caplog):
    with pytest.raises(tandem.ConfigError, match=r'unknown key "ppo\.clip_epsilom"; did you'):
        tandem.train_on_ray(SMALL, "run", ppo={"clip_epsilom": 0.1})
    assert "restarting" not in caplog.text
    assert not Path("run").exists()


def test_a_folder_that_is_not_shared_is_refused():
    # This path leads elsewhere in each process.
    with pytest.raises(tandem.ConfigError, match="file system that the caller and all learners"):
        tandem.train_on_ray(SMALL, "/proc/self/cwd/run")


def test_a_cluster_that_is_too_small_is_named():
    with pytest.raises(RuntimeError, match=r"not started 3 learners with .*'seat': 1"):
        tandem.train_on_ray(
            SMALL,
            "run",
            learners={"count": 3, "start_timeout_s": 1},
            learner_resources=ONE_FOR_EACH_NODE,
        )


def test_a_stuck_learner_is_restarted_and_then_its_exception_reaches_the_caller(tmp_path, caplog):
    def callback(_):
        if once(tmp_path, "stuck"):
            time.sleep(500)
        raise KeyError("no such joint")

    with pytest.raises(KeyError, match="no such joint") as caught:
        tandem.train_on_ray(SMALL, "run", callback=callback, learners={"stuck_timeout_s": 2})
    assert "in callback" in str(caught.value.__cause__)
    assert caplog.text.count("restarting") == caplog.text.count("rank 0 is stuck reporting") == 1


def test_restarts_are_bounded():
    with pytest.raises(
        RuntimeError, match=r"learners.restarts \(0\) used up: the worker of rank 0"
    ):
        tandem.train_on_ray(SMALL, "run", callback=lambda _: os._exit(1), learners={"restarts": 0})


def test_the_example_learns():
    said = python(ROOT / "examples/python/on_ray.py", "run").stdout
    assert float(said.rpartition("score ")[2].split()[0]) >= 475
