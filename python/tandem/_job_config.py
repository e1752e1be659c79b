"""Puts the user's environment, model and algorithm into a config."""

from __future__ import annotations

import copy
import functools
import inspect
import sys
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch

from . import _algorithms, _code, _config, _core, _simulator_factory
from ._assembly import OWN_OPTIONS
from ._errors import ConfigError, blaming_config
from ._simulator import Simulator
from ._worker import code as coding

# A factory, an id, or keys of the config's section.
Choice = Callable[..., Any] | str | Mapping[str, Any] | None


def _prefix_for(kind: type) -> str | None:
    import gymnasium

    if (
        issubclass(kind, Simulator)
        or _simulator_factory.is_torchrl(kind)
        or _simulator_factory.is_vmas(kind)
    ):
        return "python"
    pettingzoo = sys.modules.get("pettingzoo")
    if pettingzoo is not None and issubclass(kind, (pettingzoo.AECEnv, pettingzoo.ParallelEnv)):
        return "pettingzoo"
    if issubclass(kind, gymnasium.vector.VectorEnv):
        return "gymvec"
    return "gym" if issubclass(kind, gymnasium.Env) else None


def _probe(factory: Callable[..., Any], config: _core.Config) -> tuple[str, Any]:
    """The id's prefix, and any spec of Gymnasium's. A function is called once to see."""
    options = _config.keywords(
        config.section("env.args"), config.section("env.python"), ("python", "worker_timeout_s")
    )
    options.pop("wrappers", None)
    kind: Any = factory
    spec = None
    if not isinstance(factory, type):
        with blaming_config():
            sample = _simulator_factory.make(factory, 1, config.peek("env.device", "cpu"), options)
        kind, spec = type(sample), getattr(getattr(sample, "unwrapped", None), "spec", None)
        if hasattr(sample, "close"):
            sample.close()
    prefix = _prefix_for(kind)
    if prefix is None:
        raise ConfigError(
            f"env gives a {kind.__name__}, but must give a gymnasium.Env, a gymnasium VectorEnv, "
            "a PettingZoo environment, a tandem.Simulator, TorchRL's EnvBase or one of VMAS"
        )
    is_batch = prefix == "gymvec" or issubclass(kind, Simulator) or _simulator_factory.is_vmas(kind)
    if is_batch and coding.size_parameter(factory, options) is None:
        raise ConfigError(f"env gives a batch ({kind.__name__}), so it must take num_envs")
    # Or a model would read what its transforms count, such as step_count.
    if _simulator_factory.is_torchrl(kind) and not config.peek("env.reserved_names", ""):
        config.set("env.reserved_names", "true")
    return prefix, spec


def _registering(env_id: str, factory: Callable[..., Any]) -> Callable[..., Any]:
    """For an id that this script has registered, and that no other process would know."""
    import gymnasium
    from gymnasium.envs.registration import load_env_creator

    spec = copy.copy(gymnasium.registry.get(env_id))
    if spec is None or str(spec.entry_point).startswith("gymnasium."):
        return factory
    if str(spec.entry_point).startswith("__main__:"):
        spec.entry_point = load_env_creator(spec.entry_point)

    @functools.wraps(factory)
    def registered(*arguments: Any, **options: Any) -> Any:
        gymnasium.registry.setdefault(spec.id, spec)
        return factory(*arguments, **options)

    return registered


def _name_env(config: _core.Config, factory: Callable[..., Any]) -> None:
    prefix, spec = _probe(factory, config)
    path, code = _code.reference(factory)
    if prefix.startswith("gym") and spec is not None and code != coding.IMPORTED:
        code = _code.reference(_registering(spec.id, factory))[1]
    config.set("env.id", f"{prefix}:{path}")
    config.set("env.python.code", code)


def _name_registered_env(config: _core.Config) -> None:
    prefix, _, env_id = config.peek("env.id", "").partition(":")
    gymnasium = sys.modules.get("gymnasium")
    if prefix == "gym" and gymnasium and not config.peek("env.python.code", ""):
        make = functools.partial(gymnasium.make, env_id)
        if (registered := _registering(env_id, make)) is not make:
            config.set("env.python.code", _code.reference(registered)[1])


def _drop_model_options(config: _core.Config, factory: Callable[..., Any]) -> None:
    """Those that were for the config's own model, and that this one does not take."""
    parameters = inspect.signature(factory).parameters
    if any(each.kind is each.VAR_KEYWORD for each in parameters.values()):
        return
    given = {entry["name"].partition(".")[0] for entry in config.section("model").entries()}
    dropped = [f"model.{name}" for name in sorted(given - {*parameters, *OWN_OPTIONS})]
    for name in dropped:
        config.erase(name)
    if dropped:
        warnings.warn(f"your model does not take {', '.join(dropped)}; left out", stacklevel=4)


def _is_factory(name: str, choice: Choice) -> bool:
    if isinstance(choice, torch.nn.Module) or not (
        choice is None or callable(choice) or isinstance(choice, (str, Mapping))
    ):
        raise TypeError(
            f"{name} must be a class or a function that makes one, since every process builds its "
            f"own, but it is a {type(choice).__name__}"
        )
    return callable(choice)


def gets_new_defaults(given: _config.ConfigLike, env: Choice, model: Choice) -> bool:
    return not _config.is_stored(given) or env is not None or model is not None


def config_for(
    given: _config.ConfigLike,
    env: Choice,
    model: Choice,
    keys: Mapping[str, Any],
    add_defaults: bool = True,
    overrides: Sequence[str] = (),
) -> _core.Config:
    config = _config.read(given, keys, has_python_env=_is_factory("env", env))
    _is_factory("model", model)
    for name, code, choice in (("env", "env.python.code", env), ("model", "model.code", model)):
        section = {"id": choice} if isinstance(choice, str) else choice
        if isinstance(section, Mapping):
            if "id" in section:
                config.erase(code)
            _config.apply(config, {name: section}, "the arguments")
    config.override(overrides)
    if callable(env):
        _name_env(config, env)
    else:
        _name_registered_env(config)
    if callable(model):
        _drop_model_options(config, model)
        path, code = _code.reference(model)
        config.set("model.id", f"python:{path}")
        config.set("model.code", code)
    if algorithm := _algorithms.registered.get(config.peek("algorithm", "")):
        path, code = _code.reference(algorithm)
        config.set("algorithm", f"python:{path}")
        config.set("algorithm_code", code)
    if add_defaults and gets_new_defaults(given, env, model):
        config.add_new_defaults()
    return config
