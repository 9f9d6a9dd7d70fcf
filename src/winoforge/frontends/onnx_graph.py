"""Walks an ONNX graph: works out what is constant, and converts the rest."""

from collections import Counter
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from winoforge.errors import WinoforgeError
from winoforge.frontends.builder import Builder, Unsupported, only, reading_layer
from winoforge.frontends.onnx_call import Call, Tensor, channels_first, channels_last
from winoforge.frontends.onnx_file import read_onnx_file
from winoforge.frontends.onnx_ops import CONVERTERS
from winoforge.ir.node import INPUT
from winoforge.network.check import MAX_LAYERS, check_parameter_count
from winoforge.network.graph import TrainedNetwork
from winoforge.ops.op import refusal

_FIRST_OPSET = 7
_MAX_NODES = 10 * MAX_LAYERS  # exporters spend many on shapes
_FEW_CHANNELS = 4
_DOMAINS = ("", "ai.onnx")
_BROADCASTING = ("Add", "Sub", "Mul", "Div")
_CONSTANT_OPS = (
    *_BROADCASTING,
    *("Cast", "CastLike", "Concat", "Constant", "ConstantOfShape", "Expand", "Gather", "Identity"),
    *("Neg", "Reshape", "Shape", "Slice", "Sqrt", "Squeeze", "Transpose", "Unsqueeze"),
)


def import_onnx(path: Path) -> TrainedNetwork:
    """The file does not say where its input's channels are, but only one reading suits its layers.

    Where both do, as in a network without convolutions, the channels are the short axis.
    """
    model = read_onnx_file(path)
    if len(model.graph.node) > _MAX_NODES:
        raise WinoforgeError(f"has more than {_MAX_NODES:,} nodes, which is the limit.")
    stored = {tensor.name for tensor in model.graph.initializer}
    inputs = [value for value in model.graph.input if value.name not in stored]
    source = only("input", inputs, [value.name for value in inputs])
    only("output", model.graph.output, [value.name for value in model.graph.output])
    batch, *sizes = [axis.dim_value for axis in source.type.tensor_type.shape.dim] or [0]
    if not sizes or min(sizes) < 1:
        raise refusal(
            source.name, "the input needs a batch axis, and a fixed size on every other axis."
        )
    likely_first = sizes[0] <= _FEW_CHANNELS or sizes[0] < sizes[-1]
    failures = []
    for first in (likely_first, not likely_first):
        walk = _Walk(model, source.name, max(batch, 1), sizes, first)
        try:
            return walk.run()
        except WinoforgeError as error:
            failures.append((len(walk.values), error))
    raise max(failures, key=lambda failure: failure[0])[1]


class _Walk:
    def __init__(
        self, model: onnx.ModelProto, source: str, batch: int, sizes: list[int], first: bool
    ) -> None:
        self.graph, self.batch = model.graph, batch
        self.opset = max((o.version for o in model.opset_import if o.domain in _DOMAINS), default=0)
        if self.opset < _FIRST_OPSET:
            raise WinoforgeError(
                f"uses opset {self.opset}. Export it with {_FIRST_OPSET} or later."
            )
        with reading_layer(source):
            self.builder = Builder([*sizes[1:], sizes[0]] if first else sizes)
        positions = channels_first(sizes) if first else channels_last(sizes)
        self.values: dict[str, Any] = {"": None, source: Tensor(INPUT, positions)}
        self.constant_values = 0
        readers = Counter(name for node in self.graph.node for name in node.input)
        self.private = {
            name
            for node in self.graph.node
            for name in node.output
            if node.op_type in ("Conv", "Gemm", "MatMul") and readers[name] == 1
        }

    def run(self) -> TrainedNetwork:
        for tensor in self.graph.initializer:
            with reading_layer(tensor.name):
                self.values[tensor.name] = onnx.numpy_helper.to_array(tensor)
        for node in self.graph.node:
            name = node.name or "".join(node.output[:1]) or node.op_type
            with reading_layer(name):
                self.values[node.output[0]] = self.convert(node, name)
        name = self.graph.output[0].name
        output = self.values.get(name)
        if not isinstance(output, Tensor):
            raise refusal(name, "this output is not computed from the input.")
        if not output.is_in(channels_last(output.sizes)):
            raise refusal(
                name,
                "this output is a map with its channels first. End with a dense layer or pool.",
            )
        return self.builder.finish(output.name)

    def convert(self, node: onnx.NodeProto, name: str) -> Any:
        if node.domain not in _DOMAINS:
            raise Unsupported(f"{node.domain}.{node.op_type} is a custom operator.")
        if missing := [source for source in node.input if source not in self.values]:
            raise Unsupported(
                f"its input {missing[0]!r} is not the first output of an earlier node."
            )
        operands = [self.values[source] for source in node.input]
        constant = not any(isinstance(operand, Tensor) for operand in operands)
        if constant and node.op_type in _CONSTANT_OPS:
            return self.evaluate(node, operands)
        if node.op_type == "CastLike" and not isinstance(operands[0], Tensor):
            return operands[0].astype(np.float32)
        if constant or node.op_type not in CONVERTERS:
            where = " On constants alone, these" if constant else " These"
            known = ", ".join(sorted(_CONSTANT_OPS if constant else CONVERTERS))
            raise Unsupported(f"the operator {node.op_type} is not supported.{where} are: {known}.")
        options = {a.name: onnx.helper.get_attribute_value(a) for a in node.attribute}
        options |= {key: text.decode() for key, text in options.items() if isinstance(text, bytes)}
        private = [source in self.private for source in node.input]
        call = Call(
            self.builder, node.op_type, name, operands, options, self.batch, self.opset, private
        )
        result = CONVERTERS[node.op_type](call)
        for key, value in options.items():
            raise Unsupported(f"its attribute {key}={value!r} is not supported.")
        return result

    def evaluate(self, node: onnx.NodeProto, operands: list[Any]) -> Any:
        """Arithmetic on shapes and weights, which exporters leave in the graph."""
        from onnx.reference import ReferenceEvaluator

        if node.op_type in ("ConstantOfShape", "Expand"):
            check_parameter_count(prod(operands[-1].tolist()))
        elif node.op_type in _BROADCASTING:
            check_parameter_count(prod(np.broadcast_shapes(*(item.shape for item in operands))))
        feeds = {name: item for name, item in zip(node.input, operands, strict=True) if name}
        # Given a bare node, the evaluator would assume the newest opset.
        output = onnx.helper.make_empty_tensor_value_info(node.output[0])
        alone = onnx.helper.make_graph([node], "constant", [], [output])
        try:
            (result,) = ReferenceEvaluator(alone, opsets={node.domain: self.opset}).run(None, feeds)
        except RuntimeError as error:
            raise Unsupported(f"its constant cannot be worked out ({error}).") from error
        self.constant_values += np.size(result)
        check_parameter_count(self.constant_values)
        return np.asarray(result)
