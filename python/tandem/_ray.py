"""Training on a Ray cluster: from the arguments to a job."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import torch

from . import _config, _core
from ._code import keeping_originals
from ._engine_call import Update
from ._errors import ConfigError
from ._job_config import Choice, config_for, gets_new_defaults
from ._ray_job import BUNDLE_NAMES, RayJob, bundle_for, run_job
from ._run import Run


def _count(name: str, value: Any, least: int) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__") or value < least:
        raise ConfigError(f"{name} must be a whole number of at least {least}, not {value!r}")
    return int(value)


def _resources(name: str, given: Mapping[str, Any] | None, threads: int) -> dict[str, Any]:
    options = {"num_cpus": threads, **(given or {})}
    if unknown := sorted(options.keys() - {*BUNDLE_NAMES, "resources"}):
        raise ConfigError(
            f"{name} takes num_cpus, num_gpus, memory, and a dict of custom ones as resources, "
            f"but has {unknown[0]}"
        )
    return options


def _texts(config: _core.Config, name: str) -> list[str]:
    return next((entry["items"] for entry in config.entries() if entry["name"] == name), [])


def _folder(config: _core.Config) -> Path:
    """With this process's variables and working folder, which the workers do not have."""
    if not (given := config.path("out")):
        raise ConfigError("out is required on Ray: a folder that the caller and all learners share")
    return Path(given).absolute()


def train_on_ray(
    config: _config.ConfigLike,
    out: str | os.PathLike[str] | None = None,
    *,
    env: Choice = None,
    model: Choice = None,
    num_learners: int | None = None,
    num_actors: int | None = None,
    learner_resources: Mapping[str, Any] | None = None,
    actor_resources: Mapping[str, Any] | None = None,
    callback: Callable[[Update], object] | None = None,
    progress: bool = True,
    **keys: Any,
) -> Run:
    """Trains as `train` does, with the learners and the actors on a Ray cluster.

    It uses the cluster of an earlier `ray.init`, or else the one that `ray.init("auto")` finds.
    After a learner is lost, all resume from the last checkpoint, up to `learners.restarts` times,
    which is 3 by default here.

    Args:
        config: As for `train`.
        out: The run folder, on a file system that this process and all learners share.
        env: As for `train`.
        model: As for `train`.
        num_learners: The number of learners. By default `learners.count`.
        num_actors: The total number of actors. By default `actors.count` for each learner.
        learner_resources: What each learner reserves: Ray's `num_cpus`, `num_gpus`, `memory` and
            `resources`. By default a CPU for each thread. A learner that has a GPU runs on it.
        actor_resources: The same for each actor.
        callback: Called with an `Update` after each update, in the worker of rank 0.
        progress: Whether rank 0 reports progress to its stderr, which Ray forwards.
        **keys: As for `train`.

    Raises:
        ConfigError: The config is invalid, or `out` is not shared.
        KeyboardInterrupt: After Ctrl-C, once a checkpoint has been saved.
        RuntimeError: The run failed. An exception from your code in a learner is re-raised instead,
            with Ray's as its cause.
    """
    if out is not None:
        keys["out"] = out
    with keeping_originals(), torch.random.fork_rng(devices=[]):
        settings = config_for(config, env, model, keys, add_defaults=False)
    restarts = _count("learners.restarts", settings.get("learners.restarts", 3), 0)
    if num_learners is None:
        num_learners = settings.get("learners.count", 1)
    learners = _count("num_learners", num_learners, 1)
    if num_actors is None:
        num_actors = settings.get("actors.count", 1) * learners
    actors = _count("num_actors", num_actors, 0)
    if settings.peek("actors.transport", "") == "collective":
        raise ConfigError("actors.transport must be tcp on Ray, where actors come and go")
    for_learner = _resources(
        "learner_resources", learner_resources, settings.get("learners.threads", 1)
    )
    for_actor = _resources("actor_resources", actor_resources, settings.get("actors.threads", 1))
    if not bundle_for(for_learner):
        raise ConfigError("learner_resources must reserve something, or Ray cannot place a learner")
    for name, options in (("learners.devices", for_learner), ("actors.devices", for_actor)):
        # Ray shows a worker only its own GPUs.
        if options.get("num_gpus") and not _texts(settings, name):
            settings.set(name, "cuda:0")
    for name in ("actors.advertise", "actors.insecure"):
        settings.erase(name)
    settings.set("learners.count", str(learners))
    # For a run that is repeated from its config.yaml.
    settings.set("actors.count", str(-(-actors // learners)))
    settings.set("actors.remote_only", "true" if actors else "false")
    job = RayJob(
        config_text=_config.to_text(settings),
        add_defaults=gets_new_defaults(config, env, model),
        out=_folder(settings),
        learners=learners,
        actors=actors,
        learner_resources=for_learner,
        actor_resources=for_actor,
        actor_devices=_texts(settings, "actors.devices") or ["cpu"],
        interface=settings.peek("learners.interface", ""),
        start_timeout_s=settings.get("learners.start_timeout_s", 300.0),
        grace_s=settings.get("checkpoint.grace_s", 25.0),
        has_stuck_timeout=settings.get("learners.stuck_timeout_s", 0.0) > 0,
        callback=callback,
        progress=progress,
    )
    run_job(job, restarts)
    return Run(job.out)
