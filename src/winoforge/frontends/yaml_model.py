"""Networks written in YAML."""

from collections import Counter
from pathlib import Path
from typing import Any, Literal, get_args

from pydantic import Field, PositiveInt

from winoforge.config.yaml_file import read_yaml, validated
from winoforge.errors import WinoforgeError
from winoforge.frozen import Frozen
from winoforge.ir.geometry import as_shape
from winoforge.ir.names import unused_name
from winoforge.ir.node import INPUT
from winoforge.network.check import MAX_LAYERS
from winoforge.network.graph import Network
from winoforge.ops.functions import FUNCTIONS, FunctionName
from winoforge.ops.op import Op, Pair
from winoforge.ops.table import OPS

_FUNCTIONS = get_args(FunctionName)
_ACTIVATIONS = (*_FUNCTIONS, "prelu", "softmax")
# What `op` may say, and the op that it means. A function stands for an activation.
NAMES = {
    **{name: name for name in OPS if name not in ("activation", "lookup", "grouped_conv")},
    "flatten": "reshape",
    **dict.fromkeys(_FUNCTIONS, "activation"),
}


class _Definition(Frozen):
    version: Literal[1] = 1
    input: tuple[PositiveInt, ...] = Field(min_length=1, max_length=3)
    classes: PositiveInt | None = None
    layers: tuple[dict[str, Any], ...] = Field(min_length=1, max_length=MAX_LAYERS)


def read_yaml_model(path: Path, classes: int | None) -> Network:
    definition = validated(_Definition, read_yaml(path), str(path))
    entries = _named(definition.layers)
    taken = {entry["name"] for entry in entries}
    layers: list[Op] = []
    activated: dict[str, str] = {}  # reading a layer means reading it after its `activation`
    for entry in entries:
        source = f"{path}: layer {entry['name']!r}"
        activation = entry.pop("activation", None)
        entry.setdefault("inputs", [layers[-1].name if layers else INPUT])
        for key in ("units", "filters"):
            if entry.get(key) == "classes":
                entry[key] = classes or definition.classes or _no_classes(source)
        layer = _layer(entry, len(definition.input) == 2, source)
        inputs = tuple(activated.get(name, name) for name in layer.inputs)
        layers.append(layer.model_copy(update={"inputs": inputs}))
        if activation is None:
            continue
        if activation not in _ACTIVATIONS:
            raise WinoforgeError(
                f"{source}: activation {activation!r} is not one of {', '.join(_ACTIVATIONS)}."
            )
        name = activated[layer.name] = unused_name(f"{layer.name}/{activation}", taken)
        taken.add(name)
        layers.append(_layer({"op": activation, "name": name, "inputs": layer.name}, False, source))
    return Network(input_shape=as_shape(definition.input), layers=tuple(layers))


def _no_classes(source: str) -> int:
    raise WinoforgeError(
        f"{source}: its size is `classes`, but there is no dataset to count them in. "
        "Add a line such as `classes: 10` at the top of the file."
    )


def _named(entries: tuple[dict[str, Any], ...]) -> list[dict[str, Any]]:
    """Unnamed layers become conv1, pool1, conv2 and so on."""
    taken = {str(entry["name"]) for entry in entries if "name" in entry}
    counts: Counter[str] = Counter()
    named = []
    for entry in entries:
        op = str(entry.get("op", "layer"))
        stem = "pool" if op.endswith("_pool") else op
        counts[stem] += 1
        name = str(entry.get("name", unused_name(f"{stem}{counts[stem]}", taken)))
        taken.add(name)
        named.append({**entry, "name": name})
    return named


def _layer(entry: dict[str, Any], sequence: bool, source: str) -> Op:
    """Writes out the short forms. In a `sequence`, one number applies along its length alone."""
    op = entry.get("op")
    if not isinstance(op, str) or op not in NAMES:
        raise WinoforgeError(f"{source}: op {op!r} is not one of {', '.join(NAMES)}.")
    kind, fields = OPS[NAMES[op]], entry | {"op": NAMES[op]}
    if op == "conv" and (groups := fields.pop("groups", 1)) != 1:
        if not isinstance(groups, int) or groups < 1:
            raise WinoforgeError(f"{source}: groups is {groups!r}, but must be a count, such as 2.")
        kind = OPS["grouped_conv"]
        fields |= {"op": kind.key(), "group_count": groups}
    inputs = fields["inputs"]
    fields["inputs"] = [str(name) for name in (inputs if isinstance(inputs, list) else [inputs])]
    for key, field in kind.model_fields.items():
        paired = get_args(field.annotation) == get_args(Pair) or Pair in get_args(field.annotation)
        if paired and isinstance(size := fields.get(key), int):
            fields[key] = (size, 1 if sequence else size)
    if isinstance(pad := fields.get("padding"), int):
        fields["padding"] = (pad, pad, 0, 0) if sequence else (pad,) * 4
    if op in ("max_pool", "avg_pool") and "kernel" in fields:
        fields.setdefault("stride", fields["kernel"])
    elif op == "rescale":
        fields.setdefault("scale", 1.0)
        fields |= {k: [v] for k, v in fields.items() if k in ("scale", "offset") and _is_number(v)}
    elif op in ("flatten", "reshape"):
        if ("shape" in fields) != (op == "reshape"):
            raise WinoforgeError(f"{source}: reshape needs a `shape`, and flatten takes none.")
        if isinstance(shape := fields.get("shape"), list) and 0 < len(shape) < 3:
            fields["shape"] = as_shape(shape)
    elif op in _FUNCTIONS:
        if fields.setdefault("function", op) != op:
            raise WinoforgeError(f"{source}: unknown key `function`. The op names the function.")
        fields.setdefault("slope", FUNCTIONS[op].slope or 0.0)
    return validated(kind, fields, source)


def _is_number(value: object) -> bool:
    return isinstance(value, int | float)
