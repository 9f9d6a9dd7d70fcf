"""Opens an ONNX file, and the files beside it in which PyTorch puts the weights."""

from collections.abc import Iterator
from math import prod
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError

from winoforge.errors import WinoforgeError
from winoforge.network.check import check_parameter_count

_MAX_BYTES = 1 << 31  # Protocol Buffers' own limit


def read_onnx_file(path: Path) -> onnx.ModelProto:
    model = _parse(path)
    check_parameter_count(sum(prod(tensor.dims) for tensor in _tensors(model)))
    _data_files(path, model)
    try:
        onnx.load_external_data_for_model(model, str(path.parent))
    except (OSError, ValueError, onnx.checker.ValidationError) as error:
        raise WinoforgeError(f"its external weights cannot be read ({error}).") from error
    return model


def data_files(path: Path) -> list[Path]:
    return _data_files(path, _parse(path))


def _parse(path: Path) -> onnx.ModelProto:
    if path.stat().st_size > _MAX_BYTES:
        raise WinoforgeError(f"is larger than the limit of {_MAX_BYTES:,} bytes.")
    try:
        model = onnx.load(path, format="protobuf", load_external_data=False)
    except DecodeError as error:
        raise WinoforgeError("is damaged, or is no ONNX model. Export it again.") from error
    if not model.graph.node:
        raise WinoforgeError("holds no ONNX graph. Export it again.")
    return model


def _tensors(model: onnx.ModelProto) -> Iterator[onnx.TensorProto]:
    yield from model.graph.initializer
    for node in model.graph.node:
        yield from (attribute.t for attribute in node.attribute if attribute.HasField("t"))


def _data_files(path: Path, model: onnx.ModelProto) -> list[Path]:
    locations = {
        entry.value
        for tensor in _tensors(model)
        for entry in tensor.external_data
        if entry.key == "location"
    }
    for location in sorted(locations):
        file = (path.parent / location).resolve()
        if not file.is_relative_to(path.parent.resolve()):
            raise WinoforgeError(
                f"keeps weights in {location!r}, outside its own folder, where they are not read. "
                "Export it again with its data beside it."
            )
        if not file.is_file():
            raise WinoforgeError(
                f"keeps its weights in {location!r}, which is missing. Copy that file beside it."
            )
    return [path.parent / location for location in sorted(locations)]
