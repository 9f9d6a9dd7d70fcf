"""Walks an ONNX graph: works out what is constant, and converts the rest."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from winoforge.errors import WinoforgeError
from winoforge.frontends.builder import Builder, End, Unsupported, reading_layer
from winoforge.frontends.ends import Unbuilt, attempt, chosen
from winoforge.frontends.inputs import fixed_sizes, only
from winoforge.frontends.onnx_call import Call, Reordered
from winoforge.frontends.onnx_constants import CONSTANT_OPS, QUANTIZERS, evaluate, options_of
from winoforge.frontends.onnx_file import read_onnx_file
from winoforge.frontends.onnx_ops import CONVERTERS, with_channels_last
from winoforge.frontends.onnx_order import needed_nodes, node_name
from winoforge.frontends.onnx_quant import Quantisers, is_qonnx
from winoforge.frontends.onnx_refusals import unsupported
from winoforge.frontends.onnx_spelled import Speller
from winoforge.frontends.onnx_tensor import (
    Batch,
    MixesSamples,
    Tensor,
    channels_first,
    channels_last,
)
from winoforge.frontends.quantised import settle
from winoforge.ir.node import INPUT
from winoforge.network.check import MAX_LAYERS, check_parameter_count
from winoforge.network.graph import ImportedNetwork
from winoforge.ops.op import refusal

INNER = "<inner>"  # starts the name of a value inside one operator of another format
REAL = " (real)"  # ends the name of a quantised input, before it is rounded
REFUSED_DOMAIN = "winoforge.refused"  # of a node that stands for what another format cannot give

_FIRST_OPSET = 7
_MAX_NODES = 10 * MAX_LAYERS  # exporters spend many on shapes
_FEW_CHANNELS = 4
_ANY_BATCH = 251  # stands for an open batch size. A prime, so that no other axis passes for it
_DOMAINS = ("", "ai.onnx")
_QUANTIZER_DOMAINS = (*_DOMAINS, "com.microsoft")  # ONNX Runtime's 4- and 16-bit forms are there
_CHANNELS_LAST = "qonnx.custom_op.channels_last"
_ON_CODES = ("DynamicQuantizeLinear", "ConvInteger", "MatMulInteger")


def import_onnx(path: Path, outputs: Sequence[str], input_size: Sequence[int]) -> ImportedNetwork:
    model = read_onnx_file(path)
    if len(model.graph.node) > _MAX_NODES:
        raise WinoforgeError(f"has more than {_MAX_NODES:,} nodes, which is the limit.")
    return import_graph(model, outputs, input_size)


def import_graph(
    model: onnx.ModelProto,
    outputs: Sequence[str],
    input_size: Sequence[int],
    usually_last: bool = False,
) -> ImportedNetwork:
    """An open batch is followed as one of many samples, to see that they stay apart.

    Many such files run only on one sample, as after `x.view(1, -1)`, and are then read for one.
    `usually_last` says that the model's format has its channels last.
    """
    graph = _Graph(model, outputs, input_size, usually_last)
    if graph.batch < 1:
        try:
            walk = _walked(graph, _ANY_BATCH)
            if not walk.counts_samples:
                return walk.result
        except WinoforgeError as error:
            if isinstance(error.__cause__, MixesSamples):
                raise
    return _walked(graph, max(graph.batch, 1)).result


class _Graph:
    """What every walk of a model starts from."""

    def __init__(
        self,
        model: onnx.ModelProto,
        outputs: Sequence[str],
        input_size: Sequence[int],
        usually_last: bool,
    ) -> None:
        """`outputs` names the tensors at which to cut the model, if it is to be cut."""
        graph, self.usually_last = model.graph, usually_last
        self.opset = max((o.version for o in model.opset_import if o.domain in _DOMAINS), default=0)
        if self.opset < _FIRST_OPSET:
            raise WinoforgeError(
                f"uses opset {self.opset}. Export it with {_FIRST_OPSET} or later."
            )
        self.outputs = list(outputs) or [value.name for value in graph.output]
        if not self.outputs:
            raise WinoforgeError("has no output. Export the model again.")
        if outputs:
            chosen({name: name for node in graph.node for name in node.output}, outputs, bool)
        self.nodes = needed_nodes(graph, self.outputs)
        self.readers = Counter(name for node in self.nodes for name in node.input)
        self.readers.update(self.outputs)
        self.stored = {}
        for tensor in graph.initializer:
            with reading_layer(tensor.name):
                self.stored[tensor.name] = onnx.numpy_helper.to_array(tensor)
        inputs = [value for value in graph.input if value.name not in self.stored]
        inputs = [value for value in inputs if self.readers[value.name]] or inputs
        source = only("input", inputs, [value.name.removesuffix(REAL) for value in inputs])
        self.input: str = source.name
        shape = [axis.dim_value for axis in source.type.tensor_type.shape.dim]
        self.bare = len(shape) == 1  # one sample, with no batch axis
        shape = [1, *shape] if self.bare else shape or [0]
        self.batch: int = shape[0]  # below 1 if it is left open
        if len(shape) < 2:
            raise refusal(self.input, "the input has no shape. Export the model with one.")
        self.sizes = fixed_sizes(self.input.removesuffix(REAL), shape[1:], input_size)


def _walked(graph: _Graph, batch: int) -> "_Walk":
    """The file does not say where its input's channels are, but only one reading suits its layers.

    Where both do, as in a network without convolutions, the channels are the short axis. A flat
    input is read as the channels-first map that it is reshaped to, if that is what suits.
    """
    sizes = graph.sizes
    likely_first = not graph.usually_last and (sizes[0] <= _FEW_CHANNELS or sizes[0] < sizes[-1])
    readings = [(sizes, likely_first), (sizes, not likely_first)]
    failures = []
    for seen, first in readings:
        walk = _Walk(graph, Batch(batch), seen, first)
        try:
            walk.run()
            return walk
        except WinoforgeError as error:
            failures.append((walk.built, error))
            cause = error.__cause__
            flat = len(readings) == 2 and max(sizes) == prod(sizes)
            if flat and isinstance(cause, Reordered) and prod(cause.sizes) == prod(sizes):
                readings.append((cause.sizes, True))
    raise max(failures, key=lambda failure: failure[0])[1]


class _Walk:
    result: ImportedNetwork

    def __init__(self, graph: _Graph, batch: Batch, seen: list[int], first: bool) -> None:
        """The input is taken as a map of sizes `seen`, with its channels `first` or last."""
        self.graph, self.batch = graph, batch
        with reading_layer(graph.input):
            self.builder = Builder([*seen[1:], seen[0]] if first else seen)
        positions = channels_first(seen) if first else channels_last(seen)
        source = Tensor(INPUT, positions.reshape(graph.sizes))
        if graph.bare:
            source = batch.reshaped(source, graph.sizes)
        self.values: dict[str, Any] = {"": None, **graph.stored, graph.input: source}
        self.constant_values = 0
        self.quantisers = Quantisers()
        self.speller = Speller(graph.nodes, self.values, graph.opset)
        self.built = 0  # nodes
        self.measured: set[str] = set()  # constants that follow from a tensor's shape
        self.counts_samples = False  # one of those is used in arithmetic, as in x / len(x)
        self.private = {
            name
            for node in graph.nodes
            for name in node.output
            if node.op_type in ("Conv", "Gemm", "MatMul") and graph.readers[name] == 1
        }

    def run(self) -> None:
        origins: dict[str, str] = {}  # of the values at which a model cannot be cut
        for node in self.graph.nodes:
            read = [(origins.get(name, name), self.values.get(name)) for name in node.input]
            tensors = [each for each in read if isinstance(each[1], Tensor | Unbuilt)]
            if tensors and (node.output[0].startswith(INNER) or node.op_type == "QuantizeLinear"):
                origins[node.output[0]] = tensors[0][0]
            value = attempt(tensors, partial(self.converted, node))
            if isinstance(value, Unbuilt) and (
                spelled := self.speller.spelled(node, self.quantisers.codes)
            ):
                function, slope, x = spelled
                fields: dict[str, Any] = {"function": function, "slope": slope}
                value = replace(
                    x, name=self.builder.add("activation", node_name(node), x.name, **fields)
                )
            if isinstance(value, Unbuilt):
                self.values.update(dict.fromkeys(filter(None, node.output), value))
                continue
            pieces = value if isinstance(value, list) else [value]
            self.values.update(zip(node.output, pieces, strict=False))
            self.built += 1
            if node.op_type == "Shape" or self.measured.intersection(node.input):
                if not isinstance(value, Tensor | list):
                    self.measured.add(node.output[0])
                elif node.op_type != "Reshape":
                    self.counts_samples = True
        ends = {}
        found: dict[str, Any] = dict.fromkeys(self.graph.outputs) | self.values
        idle = self.builder.is_only_input
        for name, output in chosen(found, self.graph.outputs, lambda x: idle(x.name)).items():
            if not isinstance(output, Tensor):
                raise refusal(name, "this output is not computed from the input.")
            with reading_layer(name):
                self.batch.check_output(output)
                self.quantisers.check_output(name)
            ends[name] = End(output.name, self.sample_shape(output), output.positions)
        self.result = self.finished(ends)

    def finished(self, ends: dict[str, End]) -> ImportedNetwork:
        last = [end.layer for end in ends.values()]
        names, stored = settle(self.builder, self.quantisers.layer_bits, last)
        ends = {name: End(names[e.layer], e.shape, e.positions) for name, e in ends.items()}
        trained = self.builder.finish(ends)
        network = trained.network.model_copy(update={"stored_weights": stored})
        # With the channels first, neighbours in the file lie a whole position apart in the stream.
        places = self.values[self.graph.input].positions.ravel()
        planes = int(places[1]) if len(places) > 1 else 1
        return ImportedNetwork(network, trained.weights, tuple(self.graph.sizes), planes)

    def sample_shape(self, x: Tensor) -> tuple[int, ...]:
        """An axis that holds nothing but the batch is no axis of a sample."""
        axis = x.moved.axis if x.moved else None
        alone = axis is not None and x.sizes[axis] == 1
        return tuple(size for n, size in enumerate(x.sizes) if not (alone and n == axis))

    def converted(self, node: onnx.NodeProto) -> Any:
        with reading_layer(name := node_name(node)):
            return self.convert(node, name)

    def convert(self, node: onnx.NodeProto, name: str) -> Any:
        op = node.op_type
        if node.domain == REFUSED_DOMAIN:
            raise Unsupported(node.doc_string)
        quantises = is_qonnx(node) or (op in QUANTIZERS and node.domain in _QUANTIZER_DOMAINS)
        last = node.domain == _CHANNELS_LAST and op in ("BatchNormalization", "Conv", "MaxPool")
        if node.domain not in _DOMAINS and not quantises and not last:
            raise unsupported(node, True, ())
        if missing := [source for source in node.input if source not in self.values]:
            raise Unsupported(f"its input {missing[0]!r} is not the first output of any node.")
        operands = [self.values[source] for source in node.input]
        constant = not any(isinstance(operand, Tensor) for operand in operands)
        if constant and op in CONSTANT_OPS:
            self.quantisers.note_constant(node, operands)
            return self.constant(node, operands)
        if op == "CastLike" and not isinstance(operands[0], Tensor):
            return operands[0].astype(np.float32)
        if op in _ON_CODES or op.startswith("QLinear"):
            raise Unsupported(
                f"{op} computes on integers itself. Quantise the model statically, in the QDQ "
                "format (QuantizeLinear and DequantizeLinear), or give the float model."
            )
        if not quantises and (constant or op not in CONVERTERS):
            raise unsupported(node, False, CONSTANT_OPS if constant else CONVERTERS)
        options = options_of(node)
        if op == "BatchNormalization" and any(node.output[1:]):
            options["training_mode"] = 1  # as it was said before opset 14
        if op == "Split":
            options["num_outputs"] = len(node.output)
        private = [source in self.private for source in node.input]
        operands = [_widened(operand) for operand in operands]
        call = Call(
            self.builder, op, name, operands, options, self.batch, self.graph.opset, private
        )
        earlier = len(self.builder.weights)
        if (result := self.quantisers.convert(node, call)) is None:
            result = with_channels_last(call) if last else CONVERTERS[op](call)
        self.quantisers.note_layers(node, list(self.builder.weights)[earlier:])
        for key, value in options.items():
            raise Unsupported(f"its attribute {key}={value!r} is not supported.")
        if op in ("Reshape", "Flatten") and self.graph.batch < 1 and not call.x.moved:
            shape = self.batch.shape(result)
            if self.batch.size > 1 and len(shape) > 1 and shape[0] == 1:
                raise Unsupported("it is written for a batch of one.")
        return result

    def constant(self, node: onnx.NodeProto, operands: list[Any]) -> Any:
        result = evaluate(node, operands, self.graph.opset)
        self.constant_values += result.size
        check_parameter_count(self.constant_values)
        return result


def _widened(operand: Any) -> Any:
    """Narrow floats would round again as weights are combined."""
    narrow = isinstance(operand, np.ndarray) and "float" in operand.dtype.name
    return operand.astype(np.float32) if narrow and operand.itemsize < 4 else operand
