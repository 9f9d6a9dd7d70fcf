"""Follows the connections of a saved Keras model: Sequential, Functional, or one inside another."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from winoforge.errors import WinoforgeError
from winoforge.frontends.builder import Builder, End, Unsupported, reading_layer
from winoforge.frontends.ends import Unbuilt, attempt, chosen
from winoforge.frontends.inputs import fixed_sizes, only
from winoforge.frontends.keras_call import Tensor
from winoforge.frontends.keras_file import MODEL_CLASSES, SavedLayer, is_built_in, read_keras_file
from winoforge.frontends.keras_layers import convert_layer
from winoforge.frontends.keras_raw import RAW_CLASSES
from winoforge.ir.names import unused_name
from winoforge.ir.node import INPUT
from winoforge.network.graph import TrainedNetwork
from winoforge.ops.op import refusal


class _Output(NamedTuple):
    """What one call of a layer gave. A shared layer has several calls."""

    layer: str
    call: int
    piece: int = 0  # of a layer with several outputs


class _Walk(NamedTuple):
    builder: Builder
    tensors: dict[str, Tensor | Unbuilt]  # by the name of the layer, in whichever nested model


# A tensor, with the name by which `outputs` can ask for it.
_Named = tuple[str, Tensor | Unbuilt]


def import_keras(path: Path, outputs: Sequence[str], input_size: Sequence[int]) -> TrainedNetwork:
    """`outputs` names the layers at which to cut the model, if it is to be cut."""
    model = read_keras_file(path)
    with reading_layer(model.name):
        sizes = _input_sizes(model, input_size)
    # The file does not say where its input's channels are, but only one reading suits its layers.
    formats = [layer.config.get("data_format") for layer in model.leaves()]
    readings = [True, False] if "channels_first" in formats else [False]
    if readings == [False] and any(
        layer.kind in ("Permute", "Transpose") for layer in model.leaves()
    ):
        readings.append(True)
    failures = []
    for first in readings:
        walks: list[_Walk] = []
        try:
            return _read(model, sizes, outputs, first, walks)
        except WinoforgeError as error:
            built = sum(isinstance(x, Tensor) for walk in walks for x in walk.tensors.values())
            failures.append((built, error))
    raise max(failures, key=lambda failure: failure[0])[1]


def _read(
    model: SavedLayer, sizes: list[int], outputs: Sequence[str], first: bool, walks: list[_Walk]
) -> TrainedNetwork:
    """With the input's channels `first` or last. The walk joins `walks`, however far it comes."""
    with reading_layer(model.name):
        first &= len(sizes) > 1
        walks.append(walk := _Walk(Builder([*sizes[1:], sizes[0]] if first else sizes), {}))
        given = Tensor(INPUT, len(sizes), first)
        own = _model(walk, model, [(INPUT, given)])
    found = chosen(
        {INPUT: given} | walk.tensors | dict(own.values()),
        outputs or [n for n, _ in own.values()],
        lambda x: walk.builder.is_only_input(x.name),
    )
    tensors = found if outputs else {name: found[layer] for name, (layer, _) in own.items()}
    return walk.builder.finish({name: _as_end(walk.builder, x) for name, x in tensors.items()})


def _as_end(builder: Builder, tensor: Tensor) -> End:
    return End(tensor.name, tensor.sizes(builder), tensor.positions(builder))


def _input_sizes(model: SavedLayer, given: Sequence[int]) -> list[int]:
    first = model.children[0]
    if model.kind != "Sequential":
        name = _input_of(model).layer
        first = next(layer for layer in model.children if layer.name == name)
    shape = (
        first.config.get("batch_shape")
        or first.config.get("batch_input_shape")
        or model.config.get("build_input_shape")
    )
    if shape is None and first.children:
        return _input_sizes(first, given)
    if shape is None:
        raise refusal(first.name, "the model has no input shape. Begin it with a keras.Input.")
    return fixed_sizes(first.name, shape[1:], given)


def _apply(
    walk: _Walk, layer: SavedLayer, operands: list[Any], problem: str = "", piece: int = 0
) -> _Named:
    """`operands` are named tensors and constants."""

    def convert() -> Tensor | Unbuilt:
        with reading_layer(layer.name):
            if problem:
                raise Unsupported(problem)
            if layer.kind not in MODEL_CLASSES:
                values = [item[1] if isinstance(item, tuple) else item for item in operands]
                return convert_layer(walk.builder, layer, values, piece)
            ends = list(_model(walk, layer, operands).values())
            if len(ends) > 1:
                raise Unsupported("a nested model must have a single output.")
            return ends[0][1]

    result = attempt([item for item in operands if isinstance(item, tuple)], convert)
    if isinstance(result, Tensor) and result.name == INPUT:
        return INPUT, result
    name = unused_name(layer.name, walk.tensors)
    walk.tensors[name] = result
    return name, result


def _model(walk: _Walk, model: SavedLayer, operands: list[Any]) -> dict[str, _Named]:
    """Its outputs, by the names that it gives them."""
    if not is_built_in(model.record):
        raise Unsupported(f"this {model.kind} is a custom class, whose code is never run.")
    if len(operands) != 1:
        raise Unsupported("a nested model must have a single input.")
    tensor: _Named = operands[0]
    if model.kind != "Sequential":
        return _functional(walk, model, tensor)
    for child in model.children:
        tensor = _apply(walk, child, [tensor])
    return {tensor[0]: tensor}


def _functional(walk: _Walk, model: SavedLayer, tensor: _Named) -> dict[str, _Named]:
    calls = [(layer, _calls(layer)) for layer in model.children]
    read: dict[str, set[_Output]] = defaultdict(set)
    given = (item for _, own in calls for operands, _ in own for item in operands)
    for item in (*given, *_references(model.config["output_layers"])):
        if isinstance(item, _Output):
            read[item.layer].add(item)

    tensors = {_input_of(model): tensor}
    pending = []
    for layer, own in calls:
        numbers: Iterable[int] = range(len(own))
        if layer.kind in MODEL_CLASSES:  # versions of Keras count its calls from 0 or from 1
            numbers = sorted({output.call for output in read[layer.name]})
        for number, call in zip(numbers, own, strict=False):
            wanted = sorted(output for output in read[layer.name] if output.call == number)
            pending += [(output, layer, *call) for output in wanted]
    while pending:
        waiting = []
        for output, layer, operands, problem in pending:
            if all(item in tensors for item in operands if isinstance(item, _Output)):
                values = [tensors[i] if isinstance(i, _Output) else i for i in operands]
                tensors[output] = _apply(walk, layer, values, problem, output.piece)
            else:
                waiting.append((output, layer, operands, problem))
        if len(waiting) == len(pending):
            raise refusal(waiting[0][1].name, "it is not connected to the model's input.")
        pending = waiting

    tree = model.config["output_layers"]
    outputs: dict[str, _Named] = {}
    for name, branch in tree.items() if isinstance(tree, dict) else [("", tree)]:
        for end in _references(branch):
            outputs[unused_name(name or end.layer, outputs)] = tensors[end]
    return outputs


def _input_of(model: SavedLayer) -> _Output:
    ends = _references(model.config["input_layers"])
    try:
        end: _Output = only("input", ends, [end.layer for end in ends])
    except WinoforgeError as error:
        raise WinoforgeError(f"the model {model.name!r} {error}") from error
    return end


def _references(tree: Any) -> list[_Output]:
    """Every [layer, call, tensor] in a nest of lists and dictionaries."""
    if isinstance(tree, list) and tree and isinstance(tree[0], str):
        return [_Output(*tree[:3])]
    branches = tree.values() if isinstance(tree, dict) else tree
    return [output for branch in branches for output in _references(branch)]


def _calls(layer: SavedLayer) -> list[tuple[list[Any], str]]:
    """Each call's operands, which are outputs and constants, and any reason to refuse it."""
    calls = []
    with reading_layer(layer.name):
        nodes = layer.record.get("inbound_nodes", [])
        if layer.kind in RAW_CLASSES:
            return [(_raw_operands(node), "") for node in nodes]
        for node in nodes:
            if isinstance(node, dict):  # Keras 3
                keywords, operands = [node["kwargs"]], _operands(node["args"])
            else:
                keywords, operands = [item[3] for item in node if len(item) > 3], _references(node)
            problem = ""
            for name, value in (pair for given in keywords for pair in (given or {}).items()):
                if value not in (None, False) and not (name == "mask" and not any(value)):
                    problem = f"it is called with {name}={value!r}. Call it without."
            calls.append((operands, problem))
    return calls


def _raw_operands(node: Any) -> list[Any]:
    """Its tensors in order, and then its other keywords: None for a call of an unknown form."""
    match node[0] if len(node) == 1 else node:
        case ["_CONSTANT_VALUE", _, constant, {"y": other}]:
            return [constant, *_mentioned(other), {}]
        case [str(), int(), int(), dict(keywords)] | [[str(), int(), int(), dict(keywords)], *_]:
            if "_CONSTANT_VALUE" not in str(node):
                return [*_mentioned(node), {k: v for k, v in keywords.items() if not _mentioned(v)}]
    return [*_mentioned(node), None]


def _mentioned(tree: Any) -> list[Any]:
    """Every output that a raw operation's call refers to, among whatever else it holds."""
    match tree:
        case [str(layer), int(call), int(piece), *rest] if layer != "_CONSTANT_VALUE":
            return [_Output(layer, call, piece), *_mentioned(rest)]
        case list() | dict():
            branches = tree.values() if isinstance(tree, dict) else tree
            return [output for branch in branches for output in _mentioned(branch)]
    return []


def _operands(tree: Any) -> list[Any]:
    if isinstance(tree, list):
        return [operand for branch in tree for operand in _operands(branch)]
    if isinstance(tree, dict) and tree.get("class_name") == "__keras_tensor__":
        return _references(tree["config"]["keras_history"])
    if isinstance(tree, dict) and tree.get("class_name") == "__tuple__":
        return _operands(tree["config"]["value"])
    return [tree]
