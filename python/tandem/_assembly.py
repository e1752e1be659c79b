"""Makes one of the engine's models of the user's modules, with the samplers that they lack."""

from __future__ import annotations

import copy
import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import torch
from torch import nn

from . import _code, _config, _core
from ._data import Key, leaves, nested
from ._errors import ConfigError
from ._parts import Part, PlainPart, Tensors
from ._spaces import to_space, unwrapped
from ._tensordict_parts import Sampler, is_keyed, members, part_for
from ._worker import code as coding

if TYPE_CHECKING:
    import gymnasium

# The keys of the section `model` that are not the factory's.
OWN_OPTIONS = ("id", "code", "form", "inputs", "initial_scale", "epsilon_spread")

Steps = list[tuple[str, _core.Module]]
Pair = tuple[_core.Module, _core.Module | None]

# In place of the factory that an id names.
stand_ins: dict[str, Callable[..., Any]] = {}

# Not 1, which a stray squeeze would drop, nor a likely width.
_EXAMPLE_ROWS = 3


@dataclasses.dataclass(frozen=True)
class Specs:
    """The spaces of one environment, after the transforms."""

    observation_space: gymnasium.Space[Any]
    """For a model factory, the observations that the model reads."""
    action_space: gymnasium.Space[Any]
    """The actions that the model chooses."""


def public_specs(specs: _core.EnvSpecs, options: _core.Config) -> Specs:
    return Specs(
        to_space(specs.inputs(options), "observation"), to_space(specs.actions(), "action")
    )


def _observation(keys: Sequence[Key], inputs: Tensors) -> list[Any]:
    """Any inputs after those with `keys` are further arguments."""
    return [unwrapped(nested(zip(keys, inputs, strict=False)), "observation"), *inputs[len(keys) :]]


class _Assembly:
    """Tries each step on an example as it is added, so that a mistake shows at once."""

    def __init__(self, specs: _core.EnvSpecs, options: _core.Config, origin: Any) -> None:
        self.specs, self.options, self.origin = specs, options, origin
        self.inputs = [key for key, *_ in specs.inputs(options)]
        self.actions = {key for key, *_ in specs.actions()}
        # A module that both policy and value have runs once.
        self.known: dict[int, tuple[Part, _core.Module]] = {}
        self.restart()

    def restart(self) -> None:
        self.example = dict(leaves(self.specs.example(_EXAMPLE_ROWS)))
        self.example.setdefault(("is_init",), torch.ones(_EXAMPLE_ROWS, 1, dtype=torch.bool))
        self.observed = self.example.keys() - self.actions
        self.read: set[Key] = set()
        self.written: set[Key] = set()

    def tried(self, part: Part) -> Part:
        part.origin = self.origin
        if taken := sorted(self.observed.intersection(part.out_keys)):
            raise ConfigError(
                f"{part.name} writes {'/'.join(taken[0])}, which is the environment's, and would "
                "be changed in the rollout; give its output another key"
            )
        part.try_on(self.example)
        self.read.update(part.in_keys)
        self.written.update(part.out_keys)
        return part

    def own(self, steps: Steps) -> Steps:
        """For steps of the engine's."""
        for _, step in steps:
            data = nested(self.example.items())
            self.example.update(leaves(step.forward(data, [_EXAMPLE_ROWS], True)))
        return steps

    def keyed(self, module: nn.Module) -> _core.Module:
        steps = []
        for member in members(module):
            if id(member) in self.known:
                self.tried(self.known[id(member)][0])
            else:
                part = self.tried(part_for(member))
                self.known[id(member)] = part, self.module_for(part)
            steps.append(self.known[id(member)][1])
        return _core.named([(str(i), step) for i, step in enumerate(steps)])

    def module_for(self, part: Part) -> _core.Module:
        if isinstance(part, Sampler) and part.is_categorical():
            (logits,), action = part.in_keys, part.out_keys[0]
            if self.example[logits].dim() == 2:
                return _core.sample_categorical(logits, action)
        return _core.wrap(part, self.specs)

    def network(
        self, module: nn.Module, key: Key, width: int, more: Sequence[Key] = ()
    ) -> _core.Module:
        """Leaves so many numbers under `key`, or else draws the actions."""
        if is_keyed(module):
            made = self.keyed(module)
            if not self.actions <= self.written or key == ("action_value",):
                self.check_wrote(module, key, width)
            return made
        arrange = functools.partial(_observation, self.inputs)
        part = PlainPart(module, [*self.inputs, *more], arrange, key, width)
        if self.inputs != [("observation",)]:
            part.network = None
        return _core.wrap(self.tried(part), self.specs)

    def check_wrote(self, module: nn.Module, key: Key, width: int) -> None:
        name = type(module).__name__
        if key not in self.written or self.example[key].shape != (_EXAMPLE_ROWS, width):
            raise ConfigError(f"the model's {name} must write {key[0]} with the shape [N, {width}]")
        if key == ("loc",) and ("scale",) in self.written:
            raise ConfigError(
                f"the model's {name} writes a scale, so end it with a ProbabilisticTensorDictModule"
            )

    def policy(self, actor: nn.Module, head: tuple[Key, int, Steps]) -> _core.Module:
        key, width, samplers = head
        steps = [("actor", self.network(actor, key, width))]
        if not self.actions <= self.written:
            steps += samplers
        elif unread := set(self.specs.masks()) - self.read:
            raise ConfigError(
                f"the policy draws its own actions, but does not read {'/'.join(min(unread))}; "
                "give that to its distribution, or leave the drawing to Tandem"
            )
        self.check_actions()
        self.restart()
        return _core.named(steps)

    def check_actions(self) -> None:
        for key, _, low, _ in self.specs.actions():
            drawn = self.example[key]
            if (drawn.shape[1:], drawn.dtype) != (low.shape, low.dtype):
                raise ConfigError(
                    f"the policy gives {'/'.join(key)} as {drawn.dtype} {list(drawn.shape[1:])}, "
                    f"but the environment takes {low.dtype} {list(low.shape)}; a discrete action "
                    "is an index, as from torch.distributions.Categorical"
                )

    def actor_critic(self, actor: nn.Module, critic: nn.Module | None = None) -> Pair:
        policy = self.policy(actor, _core.stochastic_head(self.specs, self.options))
        if critic is None:
            return policy, None
        return policy, _core.named([("critic", self.network(critic, ("state_value",), 1))])

    def q_network(self, values: nn.Module, recurrent: bool = False) -> Pair:
        made = self.network(values, ("action_value",), _core.count_combinations(self.specs))
        return _core.greedy_policy([("values", made)], self.specs, self.options, recurrent), None

    def soft_actor_critic(self, actor: nn.Module, first: nn.Module, second: nn.Module) -> Pair:
        policy = self.policy(actor, _core.squashed_head(self.specs))
        return _core.with_warm_up(policy), self.twin_critics(first, second)

    def deterministic_actor_critic(
        self, actor: nn.Module, first: nn.Module, second: nn.Module
    ) -> Pair:
        policy = self.policy(actor, _core.deterministic_head(self.specs))
        return _core.with_noise(policy, self.specs), self.twin_critics(first, second)

    def twin_critics(self, first: nn.Module, second: nn.Module) -> _core.Module:
        keys, steps = _core.action_inputs(self.specs)
        steps = self.own([*steps, ("actions", _core.concatenate(keys, ("unit_action",)))])
        for name, critic in (("first", first), ("second", second)):
            steps.append((name, self.critic(critic, (f"{name}_value",))))
        both = _core.concatenate([("first_value",), ("second_value",)], ("state_action_value",))
        return _core.named([*steps, ("both", both)])

    def critic(self, module: nn.Module, key: Key) -> _core.Module:
        """One of the twins."""
        if is_keyed(module):
            usual = ("state_action_value",)
            steps = [
                ("", self.network(module, usual, 1)),
                ("copy", _core.concatenate([usual], key)),
            ]
            return _core.named(steps)
        if not isinstance(module, nn.Sequential):
            return self.network(module, key, 1, more=[("unit_action",)])
        joined = ("state_action",)
        steps = self.own([("join", _core.concatenate([*self.inputs, ("unit_action",)], joined))])
        part = self.tried(PlainPart(module, [joined], list, key, 1))
        return _core.named([*steps, ("", _core.wrap(part, self.specs))])


_FORMS: dict[str, tuple[Callable[..., Pair], tuple[int, ...], str]] = {
    "actor_critic": (_Assembly.actor_critic, (1, 2), "an actor and a critic"),
    "q_network": (_Assembly.q_network, (1,), "one module, for the values of the actions"),
    "recurrent_q_network": (
        functools.partial(_Assembly.q_network, recurrent=True),
        (1,),
        "one module, for the values of the actions",
    ),
    "deterministic_actor_critic": (
        _Assembly.deterministic_actor_critic,
        (3,),
        "an actor and two critics",
    ),
    "soft_actor_critic": (_Assembly.soft_actor_critic, (3,), "an actor and two critics"),
}


def assemble(made: Any, specs: _core.EnvSpecs, options: _core.Config) -> Pair:
    """Of these very modules."""
    form = options.get("form", "actor_critic")
    if form not in _FORMS:
        raise ConfigError(f"model.form must be one of {', '.join(_FORMS)}, not {form!r}")
    put_together, counts, wanted = _FORMS[form]
    modules = _listed(made)
    if len(modules) not in counts or not all(isinstance(each, nn.Module) for each in modules):
        gave = ", ".join(type(each).__name__ for each in modules)
        raise ConfigError(f"a model of the form {form} is {wanted}, but the factory gave ({gave})")
    return put_together(_Assembly(specs, options, made), *modules)


def _listed(made: Any) -> list[Any]:
    return list(made) if isinstance(made, (tuple, list)) else [made]


def _own_modules(make: Callable[[], Any]) -> Any:
    """What it gives; or a copy, if that was there before. A copy would lose hooks on tensors."""
    new: dict[int, nn.Parameter] = {}
    noting = nn.modules.module.register_module_parameter_registration_hook(
        lambda _, __, parameter: new.setdefault(id(parameter), parameter)
    )
    with noting, _code.seeded_from_torch():
        made = make()
    modules = [each for each in _listed(made) if isinstance(each, nn.Module)]
    parameters = [parameter for each in modules for parameter in each.parameters()]
    if not parameters or any(id(each) not in new for each in parameters):
        return copy.deepcopy(made)
    for each in parameters:
        if not nn.parameter.is_lazy(each):
            each.data = each.data.clone()  # It may be a view of a global.
    return made


def build(specs: _core.EnvSpecs, options: _core.Config) -> Pair:
    """The engine's factory for the ids python:MODULE:NAME."""
    identifier, code = options.get("id", ""), options.get("code", coding.IMPORTED)
    factory = stand_ins.get(identifier) or _code.find(identifier, code)
    options.mark_all_read()
    keywords = _config.keywords(options, without=OWN_OPTIONS)
    made = _own_modules(lambda: coding.call(factory, public_specs(specs, options), **keywords))
    return assemble(made, specs, options)
