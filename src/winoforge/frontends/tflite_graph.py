"""Imports a TensorFlow Lite file by writing its graph, in memory, as an ONNX graph.

The two formats then share all that follows axes, works out constants and keeps a file's widths.
"""

from collections.abc import Sequence
from pathlib import Path

import onnx

from winoforge.errors import WinoforgeError
from winoforge.frontends.builder import Unsupported, reading_layer
from winoforge.frontends.onnx_graph import INNER, REAL, REFUSED_DOMAIN, import_graph
from winoforge.frontends.tflite_call import Call
from winoforge.frontends.tflite_dilation import with_dilations
from winoforge.frontends.tflite_file import DAMAGED, FileTensor, Operator, read_tflite_file
from winoforge.frontends.tflite_ops import CONVERTERS, REASONS, STEPS
from winoforge.network.graph import ImportedNetwork

_OPSET = 21


def import_tflite(path: Path, outputs: Sequence[str], input_size: Sequence[int]) -> ImportedNetwork:
    file = read_tflite_file(path)
    if not file.operators:
        raise WinoforgeError("holds no operators. Convert it again.")
    calls, inputs = [], []
    for number, tensor in enumerate(file.inputs):
        name = tensor.name
        if tensor.quantised:  # its own name goes to the values on its grid
            name = name + REAL
            calls.append(call := _call("input", number, Operator("", False, (), (), None)))
            with reading_layer(tensor.name):
                call.give(name, tensor)
        shape = _declared(tensor, bool(input_size))
        inputs.append(onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape))
    calls += [_translated(number, operator) for number, operator in with_dilations(file).items()]
    graph = onnx.helper.make_graph(
        [node for call in calls for node in call.nodes],
        "tflite",
        inputs,
        [onnx.helper.make_empty_tensor_value_info(tensor.name) for tensor in file.outputs],
        [constant for call in calls for constant in call.constants],
    )
    model = onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", _OPSET)])
    return import_graph(model, outputs, input_size, usually_last=True)


def _declared(tensor: FileTensor, resized: bool) -> list[int | None]:
    """A converter states 1 for an open size. A file that states more has a size to go by."""
    sides = zip(tensor.shape[1:], tensor.signature[1:], strict=False)
    sizes = (None if own < 0 and (resized or size == 1) else size for size, own in sides)
    return [*tensor.shape[:1], *sizes]


def _call(kind: str, number: int, operator: Operator) -> Call:
    name = f"{kind.lower()}_{number}"
    return Call(operator, name, f"{INNER}{name}/")


def _translated(number: int, operator: Operator) -> Call:
    """An operator that cannot be read is refused only later, if an output depends on it."""
    call = _call(operator.kind, number, operator)
    try:
        values = _convert(call)
        for value, tensor in zip(values, operator.outputs, strict=True):
            call.give(value, tensor)
    except Unsupported as error:
        return _refused(call, str(error))
    except DAMAGED as error:
        return _refused(call, f"its description is malformed ({error!r}). Convert it again.")
    return call


def _convert(call: Call) -> list[str]:
    kind = call.operator.kind
    if call.operator.custom and kind not in CONVERTERS:
        raise Unsupported(f"{kind} is a custom operator, whose arithmetic is not in the file.")
    if kind in REASONS:
        raise Unsupported(f"the operator {kind} is not supported: {REASONS[kind]}.")
    if kind not in CONVERTERS and kind not in STEPS:
        known = ", ".join(sorted(CONVERTERS))
        raise Unsupported(
            f"the operator {kind} is not supported: no layer computes it. These are: {known}."
        )
    values = (CONVERTERS | STEPS)[kind](call)
    return [values] if isinstance(values, str) else values


def _refused(call: Call, reason: str) -> Call:
    def computed(tensors: tuple[FileTensor | None, ...]) -> list[str]:
        return [each.name for each in tensors if each and not each.data.size]

    inputs, outputs = computed(call.operator.inputs), computed(call.operator.outputs)
    node = onnx.helper.make_node("Refused", inputs, outputs, call.name, reason, REFUSED_DOMAIN)
    return Call(call.operator, call.name, call.prefix, [node])
