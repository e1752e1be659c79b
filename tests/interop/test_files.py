"""Folders and single files, from Python's tensordict to Tandem and back."""

import json
from fractions import Fraction

import pytest
import tensordict
import torch
from tensordict import (
    LazyStackedTensorDict,
    NonTensorData,
    NonTensorStack,
    TensorDict,
    lazy_stack,
    tensorclass,
)

# Older folders have neither names nor empty tensors, and no way to hold a slash in a key.
OLD = tensordict.__version__.startswith("0.12.")
DTYPES = ["bool", "uint8", "int8", "int16", "int32", "int64", "uint16", "uint32", "uint64"]
DTYPES += ["float16", "bfloat16", "float32", "float64", "complex64", "complex128"]

each_format = pytest.mark.parametrize("name", ["folder", "file.td"])


def counting(*shape):
    return torch.arange(torch.Size(shape).numel(), dtype=torch.float32).view(shape)


def sample():
    """What `bridge sample` makes too."""
    team = [TensorDict(view=counting(2, width), batch_size=[2]) for width in (1, 3)]
    # Python aligns to 8 bytes, and can then read back a complex128 only if it comes first.
    entries = {dtype: counting(2, 3).to(getattr(torch, dtype)) for dtype in reversed(DTYPES)}
    entries |= {"a b": counting(3, 2).t().contiguous(), ("next level", "é"): counting(2)}
    entries |= {"team": lazy_stack(team, 1), "task": "lift", "tag": NonTensorStack(1.5, "x")}
    return TensorDict(entries, batch_size=[2], names=["env"])


def save(data, path):
    data.consolidate(path) if path.suffix == ".td" else data.save(path)
    return path


def load(path):
    if path.suffix == ".td":
        return TensorDict.from_consolidated(path)
    return TensorDict.load_memmap(path)


def plain(value):
    """Lists and dicts that are equal if the values are."""
    if isinstance(value, torch.Tensor):
        return value.dtype, value.shape, value.tolist()
    if isinstance(value, NonTensorData | NonTensorStack):
        return value.tolist()
    if isinstance(value, LazyStackedTensorDict):
        return value.stack_dim, [plain(member) for member in value.tensordicts]
    return value.batch_size, {key: plain(inner) for key, inner in value.items()}


@each_format
def test_python_reads_what_tandem_made(bridge, tmp_path, name):
    bridge("sample", tmp_path / name)
    data = load(tmp_path / name)
    assert plain(data) == plain(sample())
    assert data.names == ([None] if OLD and name == "folder" else ["env"])


@each_format
def test_tandem_reads_what_python_made(tandem, bridge, tmp_path, name):
    bridge("sample", tmp_path / "ours")
    theirs, ours = (
        json.loads(tandem("inspect", path, "--json"))
        for path in (save(sample(), tmp_path / name), tmp_path / "ours")
    )
    assert len(ours["leaves"]) == len(DTYPES) + 4
    for part in ("leaves", "non_tensors"):
        assert sorted(theirs[part], key=str) == sorted(ours[part], key=str)


def odd_keys():
    keys = ["a b", "100%", "é?*", 'q"<>|', "line\nbreak", "type", "meta.json", "a.b"]
    keys += [] if OLD else ["x/y", "back\\slash", "C:", ".."]
    inner = TensorDict({key: counting(1) + i for i, key in enumerate(keys)})
    return TensorDict({key: inner.clone() for key in keys if key != "meta.json"})


CASES = {
    "sample": sample,
    "odd keys": odd_keys,
    "no entries": lambda: TensorDict(inner=TensorDict(batch_size=[2, 3]), batch_size=[2]),
    "scalars": lambda: TensorDict(x=torch.tensor(1.5)),
    "json": lambda: TensorDict(info=NonTensorData({"k": [1, None, "é"]}), batch_size=[]),
    "grid of strings": lambda: TensorDict(
        s=NonTensorStack(NonTensorStack("a", "b"), NonTensorStack("c", "a")), batch_size=[2, 2]
    ),
    "stack of stacks": lambda: lazy_stack(
        [lazy_stack([TensorDict(x=counting(i + j + 1)) for j in range(2)]) for i in range(12)], 1
    ),
}


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("source", ["in", "in.td"])
@each_format
def test_a_trip_through_tandem_changes_nothing(bridge, tmp_path, case, source, name):
    bridge("copy", save(CASES[case](), tmp_path / source), tmp_path / name)
    assert plain(load(tmp_path / name)) == plain(CASES[case]())


def test_an_empty_tensor_survives_although_it_has_no_file(bridge, tmp_path):
    data = TensorDict(none=torch.zeros(2, 0), some=counting(2), batch_size=[2])
    bridge("copy", save(data, tmp_path / "in"), tmp_path / "out.td")
    assert plain(load(tmp_path / "out.td")) == plain(data)


def test_a_tensorclass_loads_as_its_fields(bridge, tmp_path):
    @tensorclass
    class Step:
        reward: torch.Tensor
        task: str

    step = Step(reward=counting(2), task="lift", batch_size=[2])
    bridge("copy", save(step, tmp_path / "in"), tmp_path / "out")
    assert plain(load(tmp_path / "out")) == plain(step.to_tensordict())


@pytest.mark.parametrize("value", [NonTensorData(Fraction(1, 3)), NonTensorStack(Fraction(1), 2)])
def test_a_pickled_entry_is_refused_by_name(tandem, tmp_path, value):
    save(TensorDict(exact=value), tmp_path / "in")
    assert "in/exact/meta.json: its value is pickled" in tandem(
        "inspect", tmp_path / "in", fails=True
    )


def test_a_rollout_opens_in_python(tandem, tmp_path):
    tandem("rollout", "CartPole-v1", "--envs", "3", "--steps", "50", "--out", tmp_path / "out")
    data = load(tmp_path / "out")
    assert data.batch_size == (3, 50)
    going_on = ~data["next", "done"][:, :-1, 0]
    assert going_on.any() and not going_on.all()
    follows = (data["observation"][:, 1:] == data["next", "observation"][:, :-1]).all(-1)
    assert torch.equal(follows, going_on)
