"""Follows the connections of a saved Keras model: Sequential, Functional, or one inside another."""

from pathlib import Path
from typing import Any, NamedTuple

from winoforge.errors import WinoforgeError
from winoforge.frontends.builder import Builder, Unsupported, only, reading_layer
from winoforge.frontends.keras_file import MODEL_CLASSES, SavedLayer, read_keras_file
from winoforge.frontends.keras_layers import Tensor, convert_layer, is_built_in
from winoforge.ir.node import INPUT
from winoforge.network.graph import TrainedNetwork
from winoforge.ops.op import refusal


class _Output(NamedTuple):
    """What one call of a layer gave. A shared layer has several calls."""

    layer: str
    call: int


def import_keras(path: Path) -> TrainedNetwork:
    model = read_keras_file(path)
    with reading_layer(model.name):
        sizes = _input_sizes(model)
        builder = Builder(sizes)
    return builder.finish(_apply(builder, model, [Tensor(INPUT, len(sizes))]).name)


def _input_sizes(model: SavedLayer) -> list[int]:
    first = model.children[0]
    if model.kind != "Sequential":
        name = _end(model, "input").layer
        first = next(layer for layer in model.children if layer.name == name)
    shape = (
        first.config.get("batch_shape")
        or first.config.get("batch_input_shape")
        or model.config.get("build_input_shape")
    )
    if shape is None and first.children:
        return _input_sizes(first)
    if shape is None or None in shape[1:]:
        raise refusal(
            first.name, f"the input shape {shape} is not fixed. Give keras.Input every size."
        )
    return [int(size) for size in shape[1:]]


def _apply(builder: Builder, layer: SavedLayer, operands: list[Any]) -> Tensor:
    with reading_layer(layer.name):
        if layer.kind not in MODEL_CLASSES:
            return convert_layer(builder, layer, operands)
        if not is_built_in(layer.record):
            raise Unsupported(f"this {layer.kind} is a custom class, whose code is never run.")
        if len(operands) != 1:
            raise Unsupported("a nested model must have a single input.")
        tensor: Tensor = operands[0]
        if layer.kind != "Sequential":
            return _functional(builder, layer, tensor)
        for child in layer.children:
            tensor = _apply(builder, child, [tensor])
        return tensor


def _functional(builder: Builder, model: SavedLayer, tensor: Tensor) -> Tensor:
    nested = {layer.name for layer in model.children if layer.kind in MODEL_CLASSES}

    def key(output: _Output) -> _Output:
        # Versions of Keras disagree on whether a nested model's calls count from 0 or from 1.
        return _Output(output.layer, 0) if output.layer in nested else output

    tensors = {_end(model, "input"): tensor}
    last = key(_end(model, "output"))
    pending = [
        (_Output(layer.name, number), layer, operands)
        for layer in model.children
        for number, operands in enumerate(_calls(layer))
    ]
    while pending:
        waiting = []
        for output, layer, operands in pending:
            if all(key(item) in tensors for item in operands if isinstance(item, _Output)):
                values = [tensors[key(i)] if isinstance(i, _Output) else i for i in operands]
                tensors[output] = _apply(builder, layer, values)
            else:
                waiting.append((output, layer, operands))
        if len(waiting) == len(pending):
            raise refusal(waiting[0][1].name, "it is not connected to the model's input.")
        pending = waiting
    return tensors[last]


def _end(model: SavedLayer, which: str) -> _Output:
    ends = _references(model.config[f"{which}_layers"])
    try:
        end: _Output = only(which, ends, [end.layer for end in ends])
    except WinoforgeError as error:
        raise WinoforgeError(f"the model {model.name!r} {error}") from error
    return end


def _references(tree: Any) -> list[_Output]:
    """Every [layer, call, tensor] in a nest of lists and dictionaries."""
    if isinstance(tree, list) and tree and isinstance(tree[0], str):
        return [_Output(tree[0], tree[1])]
    branches = tree.values() if isinstance(tree, dict) else tree
    return [output for branch in branches for output in _references(branch)]


def _calls(layer: SavedLayer) -> list[list[Any]]:
    """The operands of each call: outputs of other layers, and constants."""
    calls = []
    with reading_layer(layer.name):
        nodes = layer.record.get("inbound_nodes", [])
        if len(nodes) > 1 and layer.kind in MODEL_CLASSES:
            raise Unsupported("a nested model can be called only once.")
        if layer.kind in ("TFOpLambda", "TensorFlowOpLayer", "SlicingOpLambda"):
            raise Unsupported("a raw TensorFlow operation is not supported. Use a Keras layer.")
        for node in nodes:
            if isinstance(node, dict):  # Keras 3
                keywords, operands = [node["kwargs"]], _operands(node["args"])
            else:
                keywords, operands = [item[3] for item in node if len(item) > 3], _references(node)
            for name, value in (pair for given in keywords for pair in (given or {}).items()):
                if value not in (None, False) and not (name == "mask" and not any(value)):
                    raise Unsupported(f"it is called with {name}={value!r}. Call it without.")
            calls.append(operands)
    return calls


def _operands(tree: Any) -> list[Any]:
    if isinstance(tree, list):
        return [operand for branch in tree for operand in _operands(branch)]
    if isinstance(tree, dict) and tree.get("class_name") == "__keras_tensor__":
        return _references(tree["config"]["keras_history"])
    if isinstance(tree, dict) and tree.get("class_name") == "__tuple__":
        return _operands(tree["config"]["value"])
    return [tree]
