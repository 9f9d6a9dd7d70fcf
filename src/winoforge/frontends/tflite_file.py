"""Opens a TensorFlow Lite file by its published schema, as plain records. No runtime is loaded."""

import struct
from collections import Counter
from dataclasses import dataclass
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import tflite
from numpy.typing import NDArray

from winoforge.errors import WinoforgeError
from winoforge.frontends.builder import MALFORMED, Unsupported
from winoforge.frontends.tflite_sparse import densified
from winoforge.network.check import MAX_LAYERS, check_parameter_count

DAMAGED = (*MALFORMED, struct.error)

_MAX_BYTES = 1 << 31  # FlatBuffers' own limit
_MAX_OPERATORS = 3 * MAX_LAYERS  # converters spend some on shapes and on weights
_MAX_TENSORS = 4 * _MAX_OPERATORS
_MAX_AXES = 8
_PLAIN_TYPES = (
    *("FLOAT16", "FLOAT32", "FLOAT64", "BOOL"),
    *("INT8", "INT16", "INT32", "INT64", "UINT8", "UINT16", "UINT32"),
)


def _names(enumeration: type) -> dict[int, str]:
    return {number: name for name, number in vars(enumeration).items() if name[0] != "_"}


_OPERATORS, _OPTIONS, _TYPES = map(
    _names, (tflite.BuiltinOperator, tflite.BuiltinOptions, tflite.TensorType)
)


@dataclass(frozen=True)
class FileTensor:
    name: str  # its own, unless another tensor has the same
    type: str
    shape: tuple[int, ...]
    signature: tuple[int, ...]  # the shape, with -1 where the file leaves a size open
    data: NDArray[np.uint8]  # empty unless it is a constant
    sparsity: Any  # the schema's table, if only some of its values are stored
    # An integer q stands for `scales * (q - zero_points)`. Several scales run along `axis`.
    scales: NDArray[np.float32]
    zero_points: NDArray[np.int64]
    axis: int

    @property
    def quantised(self) -> bool:
        return "INT" in self.type and bool(self.scales.any())

    def values(self) -> NDArray[Any]:
        """As they are stored: a quantised constant gives its integers."""
        if self.sparsity and self.type in _PLAIN_TYPES:
            zero = self.zero_points[0] if self.quantised else 0
            return densified(self.data.view(self.type.lower()), self.shape, self.sparsity, zero)
        if self.type == "INT4":  # two in a byte, the first in its low half
            halves = np.stack([self.data << 4, self.data], axis=1).view(np.int8) >> 4
            return np.asarray(halves.ravel()[: prod(self.shape)].reshape(self.shape))
        if self.type == "BFLOAT16":  # the upper half of a float32
            return np.asarray(
                (self.data.view("<u2").astype("<u4") << 16).view("<f4").reshape(self.shape)
            )
        if self.type not in _PLAIN_TYPES:
            raise Unsupported(f"constants of type {self.type} are not supported.")
        return self.data.view(self.type.lower()).reshape(self.shape)


@dataclass(frozen=True)
class Dilation:
    """What stands around a convolution in the file, by height and width."""

    rates: list[int]
    cells: list[list[int]]  # of padding, before and after
    added_axis: int | None  # that makes a map of a sequence


@dataclass(frozen=True)
class Operator:
    kind: str  # as the schema names it, or a custom operator's own name
    custom: bool
    inputs: tuple[FileTensor | None, ...]
    outputs: tuple[FileTensor, ...]
    options: Any  # the schema's table, or None if the file leaves it out
    custom_options: bytes = b""
    dilation: Dilation | None = None


@dataclass(frozen=True)
class FileGraph:
    inputs: tuple[FileTensor, ...]
    outputs: tuple[FileTensor, ...]
    operators: tuple[Operator, ...]


def read_tflite_file(path: Path) -> FileGraph:
    """The first subgraph, which is the one that the runtime calls."""
    if path.stat().st_size > _MAX_BYTES:
        raise WinoforgeError(f"is larger than the limit of {_MAX_BYTES:,} bytes.")
    content = path.read_bytes()
    if not tflite.Model.ModelBufferHasIdentifier(content, 0):
        raise WinoforgeError("is no TensorFlow Lite model. Convert it again.")
    try:
        return _graph(tflite.Model.GetRootAs(content), content)
    except DAMAGED as error:
        raise WinoforgeError("is damaged or cut short. Copy or convert it again.") from error


def _graph(model: Any, content: bytes) -> FileGraph:
    graph = model.Subgraphs(0)
    if graph.OperatorsLength() > _MAX_OPERATORS or graph.TensorsLength() > _MAX_TENSORS:
        raise WinoforgeError(
            f"has more than {_MAX_OPERATORS:,} operators or {_MAX_TENSORS:,} tensors, which is "
            "the limit."
        )
    stored = [graph.Tensors(number) for number in range(graph.TensorsLength())]
    names = [(each.Name() or b"").decode(errors="replace") for each in stored]
    uses = Counter(["", *names])
    tensors = {
        number: _tensor(model, content, each, name if uses[name] == 1 else f"{name}#{number}")
        for number, (each, name) in enumerate(zip(stored, names, strict=True))
    }
    check_parameter_count(sum(prod(each.shape) for each in tensors.values() if each.data.size))
    return FileGraph(
        tuple(tensors[number] for number in _vector(graph.InputsAsNumpy())),
        tuple(tensors[number] for number in _vector(graph.OutputsAsNumpy())),
        tuple(
            _operator(model, graph.Operators(number), tensors)
            for number in range(graph.OperatorsLength())
        ),
    )


def _tensor(model: Any, content: bytes, tensor: Any, name: str) -> FileTensor:
    buffer, coding = model.Buffers(tensor.Buffer()), tensor.Quantization()
    data = _vector(buffer.DataAsNumpy())
    if buffer.Offset() > 1:  # the values lie behind the FlatBuffer
        data = np.frombuffer(content, np.uint8, buffer.Size(), buffer.Offset())
    if max(tensor.ShapeLength(), tensor.ShapeSignatureLength()) > _MAX_AXES:
        raise ValueError(name)
    shape = tuple(_vector(tensor.ShapeAsNumpy()).tolist())
    return FileTensor(
        name,
        _TYPES.get(tensor.Type(), f"number {tensor.Type()}"),
        shape,
        tuple(_vector(tensor.ShapeSignatureAsNumpy()).tolist()) or shape,
        data,
        tensor.Sparsity(),
        _vector(coding and coding.ScaleAsNumpy()),
        _vector(coding and coding.ZeroPointAsNumpy()),
        coding.QuantizedDimension() if coding and len(shape) > 1 else 0,
    )


def _operator(model: Any, operator: Any, tensors: dict[int, FileTensor]) -> Operator:
    code = model.OperatorCodes(operator.OpcodeIndex())
    number = max(code.BuiltinCode(), code.DeprecatedBuiltinCode())
    kind = _OPERATORS.get(number, f"number {number}")
    options, table = None, operator.BuiltinOptions()
    if table and (reader := getattr(tflite, _OPTIONS.get(operator.BuiltinOptionsType(), ""), None)):
        options = reader()
        options.Init(table.Bytes, table.Pos)
    return Operator(
        code.CustomCode().decode(errors="replace") if kind == "CUSTOM" else kind,
        kind == "CUSTOM",
        tuple(None if each == -1 else tensors[each] for each in _vector(operator.InputsAsNumpy())),
        tuple(tensors[each] for each in _vector(operator.OutputsAsNumpy())),
        options,
        _vector(operator.CustomOptionsAsNumpy()).tobytes(),
    )


def _vector(found: Any) -> NDArray[Any]:
    """The schema's readers give 0 for a vector that is left out."""
    return found if isinstance(found, np.ndarray) else np.empty(0, np.uint8)
