"""Arithmetic on shapes and weights, which exporters and quantisers leave in an ONNX graph."""

import re
from math import prod
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from winoforge.frontends.builder import Unsupported
from winoforge.network.check import check_parameter_count

QUANTIZERS = ("DequantizeLinear", "QuantizeLinear")
_BROADCASTING = (
    *("Add", "Sub", "Mul", "Div", "Mod", "Pow", "Max", "Min", "Equal", "Greater", "Less", "Where"),
)
CONSTANT_OPS = (
    *_BROADCASTING,
    *QUANTIZERS,
    *("Cast", "CastLike", "Concat", "Constant", "ConstantOfShape", "Expand", "Flatten", "Gather"),
    *("Identity", "Reshape", "Shape", "Slice", "Squeeze", "Transpose", "Unsqueeze"),
    *("Abs", "Ceil", "Clip", "Floor", "Neg", "Reciprocal", "Round", "Sign", "Sqrt"),
    *("Exp", "Log"),
    *("ReduceL2", "ReduceProd", "ReduceSum"),
)


def options_of(node: onnx.NodeProto) -> dict[str, Any]:
    options = {a.name: onnx.helper.get_attribute_value(a) for a in node.attribute}
    return options | {k: text.decode() for k, text in options.items() if isinstance(text, bytes)}


def evaluate(node: onnx.NodeProto, operands: list[Any], opset: int) -> NDArray[Any]:
    from onnx.reference import ReferenceEvaluator

    if node.op_type in QUANTIZERS:  # the evaluator lacks the opsets that most such files have
        return _quantizer(node, *operands)
    if node.op_type in ("ConstantOfShape", "Expand"):
        check_parameter_count(prod(operands[-1].tolist()))
    elif node.op_type in _BROADCASTING:
        check_parameter_count(prod(np.broadcast_shapes(*(item.shape for item in operands))))
    feeds = {name: item for name, item in zip(node.input, operands, strict=True) if name}
    # Given a bare node, the evaluator would assume the newest opset.
    output = onnx.helper.make_empty_tensor_value_info(node.output[0])
    alone = onnx.helper.make_graph([node], "constant", [], [output])
    try:
        (result,) = ReferenceEvaluator(alone, opsets={node.domain: opset}).run(None, feeds)
    except RuntimeError as error:
        raise Unsupported(f"its constant cannot be worked out ({error}).") from error
    return np.asarray(result)


def _quantizer(
    node: onnx.NodeProto, x: NDArray[Any], scale: NDArray[Any], zero: NDArray[Any] | None = None
) -> NDArray[Any]:
    options = options_of(node)
    axis, block = options.pop("axis", 1), options.pop("block_size", 0)
    named = options.pop("output_dtype", 0)
    options.pop("saturate", None)  # concerns only 8-bit floats
    for key, value in options.items():
        if value:
            raise Unsupported(f"its attribute {key}={value!r} is not supported.")
    kind = onnx.helper.tensor_dtype_to_np_dtype(named) if named else None
    step = _spread(scale, x.shape, axis, block)
    offset = 0.0 if zero is None else _spread(zero, x.shape, axis, block).astype(np.float64)
    if node.op_type == "DequantizeLinear":
        values = (x.astype(np.float64) - offset) * step.astype(np.float64)
        return np.asarray(values).astype(kind or scale.dtype)
    kind = (kind or np.dtype(np.uint8)) if zero is None else zero.dtype
    label = onnx.TensorProto.DataType.Name(onnx.helper.np_dtype_to_tensor_dtype(kind))
    if not (whole := re.fullmatch(r"(U?)INT(\d+)", label)):
        raise Unsupported(f"quantising to {label} is not supported, only to integers.")
    if not step.all() or not np.isfinite(x).all():
        raise Unsupported("it has a scale of zero, or weights that hold NaN or infinity.")
    count = 1 << int(whole[2])
    least = 0 if whole[1] else -count // 2
    codes = np.rint(x / step).astype(np.float64) + offset
    return np.asarray(np.clip(codes, least, least + count - 1)).astype(kind)


def _spread(values: NDArray[Any], shape: tuple[int, ...], axis: int, block: int) -> NDArray[Any]:
    """One value for the tensor, for each index of an axis, or for each block along it."""
    if values.size == 1:
        return values.reshape(())
    if block:
        return np.broadcast_to(values.take(np.arange(shape[axis]) // block, axis), shape)
    sizes = [1] * len(shape)
    sizes[axis] = shape[axis]
    return values.reshape(sizes)
