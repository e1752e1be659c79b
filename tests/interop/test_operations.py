"""Tandem's operations mean what Python's do, and its indices what NumPy's do."""

import json
import random

import numpy as np
import pytest
import tensordict
import torch
from tensordict import TensorDict

MASK = torch.tensor([True, False, True])

# As in bridge.cc.
OPERATIONS = {
    "index": lambda d: d[0, ..., None, 1::2],
    "mask": lambda d: d[MASK],
    "reshape": lambda d: d.reshape(2, -1),
    "flatten": lambda d: d.flatten(0, 1),
    "unflatten": lambda d: d.unflatten(2, (2, 2)),
    "permute": lambda d: d.permute(2, 0, 1),
    "transpose": lambda d: d.transpose(0, -1),
    "squeeze": lambda d: d.squeeze(),
    "unsqueeze": lambda d: d.unsqueeze(-1),
    "expand": lambda d: d.expand(2, 3, 5, 4),
    "split": lambda d: d.split(3, -1)[-1],
    "chunk": lambda d: d.chunk(2)[-1],
    "unbind": lambda d: d.unbind(2)[1],
    "stack": lambda d: torch.stack([d, d * 2], 1),
    "cat": lambda d: torch.cat([d, d + 1], -1),
    "gather": lambda d: d.gather(0, torch.tensor([[[2, 0, 1, 1]]])),
    "pad": lambda d: tensordict.pad(d, [1, 0, 0, 2], 7),
    "where": lambda d: d.where(MASK, -d),
    "masked_fill": lambda d: d.masked_fill(MASK.view(3, 1, 1).expand(3, 1, 4), 9),
    "flatten_keys": lambda d: d.flatten_keys(),
    "arithmetic": lambda d: (-d + 1) * d / 2,
    "weighted": lambda d: d * torch.arange(4.0),
    "centred": lambda d: d.mean(0) - d,
    "greater": lambda d: d > 5,
    "sum": lambda d: d.sum(),
    "mean": lambda d: d.mean(-1, keepdim=True),
    "std": lambda d: d.std(0),
    "features": lambda d: d.sum("feature"),
}


def grid():
    wide = torch.arange(72.0).view(3, 1, 4, 2, 3)
    entries = {"x": wide[..., 0, :].contiguous(), ("inner", "wide"): wide}
    return TensorDict(entries, batch_size=[3, 1, 4])


@pytest.fixture(scope="module")
def results(bridge, tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    grid().save(folder / "in")
    bridge("operate", folder / "in", folder)
    return folder


@pytest.mark.parametrize("name", OPERATIONS)
def test_an_operation_gives_what_pythons_does(results, name):
    ours, theirs = TensorDict.from_consolidated(results / name), OPERATIONS[name](grid())
    assert ours.batch_size == theirs.batch_size
    torch.testing.assert_close(ours.to_dict(), theirs.to_dict())


def random_item(rng, shape):
    """One part of an index, for NumPy and for the bridge. It need not fit the shape."""
    kind = rng.choice(["int", "slice", "slice", "array", "array", "mask", "other"])
    if kind == "slice":
        ends = [rng.choice([None, rng.randint(-6, 6)]) for _ in range(2)]
        parts = [*ends, rng.choice([None, 2, -1, -2, 9])]
        return slice(*parts), parts
    if kind in ("array", "mask"):
        first = rng.randrange(len(shape))
        sizes = shape[first : first + rng.randint(1, 2)]
        sizes = sizes if kind == "mask" else rng.choice([[2], [1], [3, 1], [1, 2]])
        values = [rng.randint(-1, 1) for _ in range(np.prod(sizes))]
        array = np.array(values, bool if kind == "mask" else int).reshape(sizes)
        return array, {"values": values, "shape": sizes, "mask": kind == "mask"}
    item = rng.randint(-3, 2) if kind == "int" else rng.choice([None, None, ..., ..., True])
    return item, "..." if item is ... else item


def numpy_result(shape, index):
    cells = np.arange(np.prod(shape)).reshape(shape)
    try:
        part = cells[index]
    except IndexError:
        return "IndexError"
    written = np.arange(2 * cells.size).reshape(-1, 2)
    read = written[part.ravel()]
    written[part.ravel()] = -read
    lists = {"read": read.ravel().tolist(), "written": written.ravel().tolist()}
    return {"shape": list(part.shape), **lists}


def test_reading_and_writing_through_any_index_follows_numpy(bridge, tmp_path):
    rng = random.Random(0)
    cases, expected = [], []
    for _ in range(6000):
        shape = [rng.randint(2, 4) for _ in range(rng.randint(1, 4))]
        items = [random_item(rng, shape) for _ in range(rng.randint(0, len(shape) + 1))]
        cases.append({"shape": shape, "index": [item[1] for item in items]})
        expected.append(numpy_result(shape, tuple(item[0] for item in items)))
    (tmp_path / "cases").write_text(json.dumps(cases))
    lines = bridge("index", tmp_path / "cases").splitlines()
    assert 1000 < expected.count("IndexError") < 3000
    for case, line, result in zip(cases, lines, expected, strict=True):
        assert json.loads(line) == result, case
