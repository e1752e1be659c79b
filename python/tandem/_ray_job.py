"""A job on Ray. Ray places, queues and restarts; this says what, and waits."""

from __future__ import annotations

import contextlib
import dataclasses
import logging
import secrets
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from ._engine_call import Update
from ._errors import ConfigError
from ._host import own_folders
from ._ray_workers import ActorWorker, LearnerWorker, Place
from ._run import Run

_log = logging.getLogger("tandem")

_POLL_S = 0.5
# For workers that have been killed to be gone.
_EXIT_S = 10
# Ray's options for an actor, and their names in a placement group's bundle.
BUNDLE_NAMES = {"num_cpus": "CPU", "num_gpus": "GPU", "memory": "memory"}


class _LearnerLostError(Exception):
    """A learner has died, frozen or got stuck, so another attempt may succeed."""


@dataclasses.dataclass(frozen=True)
class RayJob:
    config_text: str
    add_defaults: bool
    out: Path
    learners: int
    actors: int
    learner_resources: dict[str, Any]
    actor_resources: dict[str, Any]
    actor_devices: list[str]
    interface: str
    start_timeout_s: float
    grace_s: float
    has_stuck_timeout: bool
    callback: Callable[[Update], object] | None
    progress: bool


def bundle_for(options: Mapping[str, Any]) -> dict[str, float]:
    usual = {new: options[name] for name, new in BUNDLE_NAMES.items() if options.get(name)}
    return {**usual, **options.get("resources", {})}


@contextlib.contextmanager
def _marker(out: Path) -> Iterator[Path]:
    """A new file on the file system of `out`, which itself is the learners' to make."""
    folder = next(each for each in (out, *out.parents) if each.exists())
    with contextlib.ExitStack() as stack:
        try:
            file = stack.enter_context(tempfile.NamedTemporaryFile(dir=folder, prefix=".tandem-"))
        except OSError as error:
            raise ConfigError(f"out is {out}, but cannot write in {folder}: {error}") from None
        yield folder / Path(file.name).name


def _with_port(address: str, port: int) -> str:
    return f"[{address}]:{port}" if ":" in address else f"{address}:{port}"


def _interface(place: Place, named: str) -> str:
    """The one that the user has named, or else the one that Ray uses on that node."""
    usable = {name: addresses for name, addresses in place.interfaces.items() if addresses}
    for name, addresses in usable.items():
        if name == named or (not named and place.address in addresses):
            return name
    wanted = f"the network interface {named}" if named else "a network interface with that address"
    raise ConfigError(
        f"the node {place.address} lacks {wanted}; set learners.interface to one of "
        + ", ".join(usable)
    )


class _Attempt:
    """The workers of one try at a job. Each try has its own ports and its own token."""

    def __init__(self, job: RayJob, group: Any, resume: bool) -> None:
        import ray

        self.ray, self.job, self.group, self.resume = ray, job, group, resume
        self.learners: list[Any] = []
        self.actors: list[Any] = []
        # The calls that have not ended, each with its learner's rank or its actor's number.
        self.learning: dict[Any, int] = {}
        self.collecting: dict[Any, int] = {}

    def run(self) -> None:
        try:
            self.start(self.place_learners())
            self.watch()
        except KeyboardInterrupt:
            raise KeyboardInterrupt(self.save_and_stop()) from None
        except SystemExit:
            # Ray turns SIGTERM into this.
            _log.warning("%s", self.save_and_stop())
            raise
        finally:
            for worker in (*self.actors, *self.learners):
                self.ray.kill(worker)
            if calls := [*self.learning, *self.collecting]:
                self.ray.wait(calls, num_returns=len(calls), timeout=_EXIT_S)

    def result(self, call: Any, rank: int) -> Any:
        """Of a learner's call that has ended. Raises the exception that the call raised."""
        try:
            return self.ray.get(call)
        except self.ray.exceptions.RayTaskError as error:
            # Ray's own has the worker's traceback.
            raise error.cause from error
        except self.ray.exceptions.RayError as error:
            raise _LearnerLostError(f"the worker of rank {rank} has died: {error}") from error

    def place_learners(self) -> list[Place]:
        from ray.util.scheduling_strategies import PlacementGroupSchedulingStrategy

        job = self.job
        kind = self.ray.remote(max_concurrency=2, **job.learner_resources)(LearnerWorker)
        for rank in range(job.learners):
            bundle = PlacementGroupSchedulingStrategy(self.group, rank)
            self.learners.append(kind.options(scheduling_strategy=bundle).remote(own_folders()))
        with _marker(job.out) as marker:
            calls = [learner.locate.remote(job.out, marker) for learner in self.learners]
            if self.ray.wait(calls, num_returns=len(calls), timeout=job.start_timeout_s)[1]:
                raise RuntimeError(
                    f"Ray has not started {job.learners} learners with "
                    f"{bundle_for(job.learner_resources)} each within learners.start_timeout_s "
                    f"({job.start_timeout_s:g} s); free now: {self.ray.available_resources()}"
                )
        return [self.result(call, rank) for rank, call in enumerate(calls)]

    def start(self, places: list[Place]) -> None:
        job, first, token = self.job, places[0], secrets.token_hex(32)
        nodes = [place.node for place in places]
        # On one node, the learners' own traffic stays on loopback.
        on_network = job.interface or len(set(nodes)) > 1
        interfaces = [_interface(place, job.interface) if on_network else "" for place in places]
        store_port, actors_port = first.free_ports
        for rank, place in enumerate(places):
            variables = {
                "RANK": str(rank),
                "WORLD_SIZE": str(job.learners),
                "LOCAL_RANK": str(nodes[:rank].count(place.node)),
                "LOCAL_WORLD_SIZE": str(nodes.count(place.node)),
                "MASTER_ADDR": first.interfaces[interfaces[0]][0] if on_network else "127.0.0.1",
                "MASTER_PORT": str(store_port),
            }
            keys = {
                "out": str(job.out),
                "learners.interface": interfaces[rank],
                # Actors dial rank 0, which tells them of the others.
                "actors.listen": _with_port(place.address, 0 if rank else actors_port),
                **({"resume": "true"} if self.resume else {}),
            }
            call = self.learners[rank].learn.remote(
                job.config_text,
                job.add_defaults,
                keys,
                variables,
                token,
                None if rank else job.callback,
                job.progress,
            )
            self.learning[call] = rank
        # Only now, or they could take the resources that the learners are waiting for.
        options = {"max_restarts": -1, "max_task_retries": -1, **job.actor_resources}
        kind = self.ray.remote(**options)(ActorWorker)
        learner = _with_port(first.address, actors_port)
        for number in range(job.actors):
            self.actors.append(kind.remote(own_folders()))
            device = job.actor_devices[number % len(job.actor_devices)]
            call = self.actors[-1].collect.remote(learner, token, device, job.start_timeout_s)
            self.collecting[call] = number

    def stuck_events(self) -> list[str]:
        if not (self.job.has_stuck_timeout and (self.job.out / "config.yaml").is_file()):
            return []
        return [
            each["reason"] for each in Run(self.job.out).events if each["event"] == "learner_stuck"
        ]

    def watch(self) -> None:
        """Returns once the run has finished."""
        stuck_before, given_up = len(self.stuck_events()), 0
        failures: dict[int, Exception] = {}
        deadline = float("inf")
        while self.learning:
            for call in self.ray.wait([*self.learning, *self.collecting], timeout=_POLL_S)[0]:
                if call in self.collecting:
                    cause = self.why_actor_ended(call)
                    given_up += cause is not None
                    # A learner that fails sends its actors away first, and has the real cause.
                    if (
                        given_up == self.job.actors
                        and not failures
                        and not self.ray.wait([*self.learning], timeout=_EXIT_S)[0]
                    ):
                        ended = self.save_and_stop()
                        raise RuntimeError(f"{ended}\nEvery actor has given up; the last: {cause}")
                    continue
                rank = self.learning.pop(call)
                try:
                    interruption = self.result(call, rank)
                except (_LearnerLostError, ConfigError):
                    raise
                except Exception as error:
                    failures[rank] = error
                    deadline = min(deadline, time.monotonic() + self.job.grace_s)
                    continue
                # Nobody has asked it to stop, so it has passed learners.stuck_timeout_s.
                if interruption is not None:
                    raise _LearnerLostError(f"rank {rank} has passed learners.stuck_timeout_s")
                if rank == 0:
                    return
            # The engine cannot end a thread that is stuck in a process of Ray's.
            if stuck := self.stuck_events()[stuck_before:]:
                raise _LearnerLostError(stuck[0])
            # A failure of the job itself ends all ranks, unlike one that is frozen or stuck.
            if self.learning and time.monotonic() > deadline:
                raise _LearnerLostError(
                    f"rank {min(self.learning.values())} does not answer, and another has failed: "
                    f"{failures[min(failures)]}"
                )
        # Other ranks have only the text of an exception of the user's.
        raise min(failures.items(), key=lambda each: (type(each[1]) is RuntimeError, each[0]))[1]

    def why_actor_ended(self, call: Any) -> str | None:
        """None if the job is over."""
        number = self.collecting.pop(call)
        try:
            cause: str | None = self.ray.get(call)
        except self.ray.exceptions.RayError as error:
            cause = str(error)
        if cause is not None:
            _log.warning("actor %d has given up: %s", number, cause)
        return cause

    def save_and_stop(self) -> str:
        """Gives what rank 0 says of how the run has ended."""
        calls = sorted(self.learning, key=self.learning.__getitem__)
        if not calls:
            return "interrupted while no learner was running"
        for call in calls:
            self.learners[self.learning[call]].stop.remote()
        if calls[0] in self.ray.wait(calls, num_returns=len(calls), timeout=self.job.grace_s)[1]:
            return (
                f"interrupted, and not done within checkpoint.grace_s ({self.job.grace_s:g} s); "
                "any earlier checkpoint stands"
            )
        try:
            return self.result(calls[0], self.learning[calls[0]]) or "the run has finished"
        except Exception as error:
            return str(error)


def run_job(job: RayJob, max_restarts: int) -> None:
    try:
        import ray
    except ModuleNotFoundError as error:
        raise ImportError(f"train_on_ray needs Ray ({error}); run: pip install ray") from error

    if not ray.is_initialized():
        ray.init(address="auto")
    # If it holds a run already, only the user may say to resume that.
    is_new = not (job.out / "config.yaml").exists()
    group = ray.util.placement_group([bundle_for(job.learner_resources)] * job.learners, "PACK")
    try:
        for restarts in range(max_restarts + 1):
            try:
                _Attempt(job, group, resume=is_new and restarts > 0).run()
                return
            except _LearnerLostError as lost:
                if restarts == max_restarts:
                    raise RuntimeError(
                        f"a learner was lost, with learners.restarts ({restarts}) used up: {lost}"
                    ) from lost.__cause__
                _log.warning("restarting the learners from the last checkpoint: %s", lost)
    finally:
        ray.util.remove_placement_group(group)
