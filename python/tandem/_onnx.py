"""A module of the user's as a part of an ONNX graph, by torch.onnx."""

from __future__ import annotations

import contextlib
import importlib
from collections.abc import Iterator
from typing import Any

import torch
from torch import nn

from ._errors import ConfigError
from ._parts import Part, Tensors


class _Step(nn.Module):
    def __init__(self, part: Part, wanted: list[int]) -> None:
        super().__init__()
        self.module, self.part, self.wanted = part.module, part, wanted

    def forward(self, inputs: Tensors) -> Tensors:
        outputs = self.part.compute([each.clone() for each in inputs], deterministic=True)
        return [outputs[i] for i in self.wanted]


@contextlib.contextmanager
def _without_validation() -> Iterator[None]:
    """A distribution's checks would branch on its values."""
    base = torch.distributions.Distribution
    former = base._validate_args
    base.set_default_validate_args(False)
    try:
        yield
    finally:
        base.set_default_validate_args(former)


def _library() -> Any:
    try:
        importlib.import_module("onnxscript")
        return importlib.import_module("onnx")
    except ImportError as error:
        raise ConfigError(f"a Python model needs: pip install onnx onnxscript ({error})") from None


def fragment(
    part: Part, examples: Tensors, inputs: list[str], outputs: list[str], prefix: str, opset: int
) -> bytes:
    """As Fragment in trainers/onnx/graph.h."""
    onnx = _library()
    wanted = [i for i, name in enumerate(outputs) if name]
    try:
        with _without_validation():
            program = torch.onnx.export(
                _Step(part, wanted).eval(),
                ([each.clone() for each in examples],),
                dynamo=True,
                dynamic_shapes=([{0: torch.export.Dim.AUTO}] * len(examples),),
                opset_version=opset,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise ConfigError(f"torch.onnx cannot translate {part.name}: {cause}") from error
    model = program.model_proto
    versions = {each.domain: each.version for each in model.opset_import}
    if model.functions or versions[""] != opset or any(node.domain for node in model.graph.node):
        raise ConfigError(f"{part.name} needs operators that ONNX's opset {opset} lacks")
    if any(each.type.tensor_type.shape.dim[0].dim_value for each in model.graph.input):
        raise ConfigError(f"{part.name} is traced for one size of batch only; avoid len(tensor)")
    graph = onnx.compose.add_prefix_graph(model.graph, prefix)

    def copies(sources: list[str], targets: list[str]) -> list[Any]:
        pairs = zip(sources, targets, strict=True)
        return [onnx.helper.make_node("Identity", [source], [target]) for source, target in pairs]

    # The exporter's notes have the paths of the user's files.
    for node in graph.node:
        node.ClearField("metadata_props")
    nodes = [
        *copies(inputs, [each.name for each in graph.input]),
        *graph.node,
        *copies([each.name for each in graph.output], [outputs[i] for i in wanted]),
    ]
    return bytes(onnx.GraphProto(node=nodes, initializer=graph.initializer).SerializeToString())
