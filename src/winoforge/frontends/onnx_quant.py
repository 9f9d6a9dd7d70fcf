"""The quantisers of ONNX (QuantizeLinear with DequantizeLinear) and of QONNX (Quant).

On a constant they are worked out, and the width is noted. On a tensor they become a grid.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from winoforge.config.quantize import MAX_BITS
from winoforge.frontends.builder import Unsupported, finite
from winoforge.frontends.onnx_call import Call
from winoforge.frontends.onnx_tensor import Tensor
from winoforge.ir.grid import Grid
from winoforge.ops.reshape import Reshape
from winoforge.ops.softmax import Softmax

QONNX_DOMAINS = ("qonnx.custom_op.general", "finn.custom_op.general", "onnx.brevitas")
QONNX_OPS = ("Quant", "IntQuant", "BipolarQuant")

_ROUNDINGS: dict[str, Callable[[NDArray[Any]], NDArray[Any]]] = {
    **dict.fromkeys(["ROUND", "HALF_EVEN"], np.rint),
    "FLOOR": np.floor,
    "CEIL": np.ceil,
    "DOWN": np.trunc,
    "UP": lambda x: np.sign(x) * np.ceil(np.abs(x)),
    "HALF_UP": lambda x: np.sign(x) * np.floor(np.abs(x) + 0.5),
    "HALF_DOWN": lambda x: np.sign(x) * np.ceil(np.abs(x) - 0.5),
}
_OF_TENSORS = {"ROUND": "nearest", "HALF_EVEN": "nearest", "FLOOR": "down", "SIGN": "sign"}
# These pick or move values, and so may stand between a QuantizeLinear and its DequantizeLinear.
_MOVING = ("Flatten", "Identity", "MaxPool", "Reshape", "Squeeze", "Transpose", "Unsqueeze")


@dataclass(frozen=True)
class _Coding:
    """An integer q from `low` to `high` stands for `scale * (q - zero)`."""

    scale: NDArray[Any]
    zero: NDArray[Any]
    low: int
    high: int
    rounding: str = "ROUND"

    @property
    def bits(self) -> int:
        """The two values of a sign take two bits, since zero lies between them."""
        return max((self.high - self.low).bit_length(), 2)

    def rounded(self, x: NDArray[Any]) -> NDArray[Any]:
        codes = x / self.scale + self.zero
        if self.rounding == "SIGN":
            codes = np.where(codes >= 0, 1, -1)
        else:
            codes = _ROUNDINGS[self.rounding](np.clip(codes, self.low, self.high))
        return finite((codes - self.zero) * self.scale)


class Quantisers:
    """What one walk over a graph has learnt of them."""

    def __init__(self) -> None:
        self.layer_bits: dict[str, int] = {}  # of each layer's weights
        self._constant_bits: dict[str, int] = {}
        # Tensors that hold integers in the file. Here they stay real, and are rounded at the end.
        self.codes: dict[str, _Coding] = {}

    def note_constant(self, node: onnx.NodeProto, operands: list[Any]) -> None:
        """Follows the width of quantised weights to the layer that reads them."""
        bits = self._constant_bits.get("".join(node.input[:1]))
        if node.op_type == "DequantizeLinear":
            ends = _type_range(operands[0].dtype)
            bits = bits or (ends and (ends[1] - ends[0]).bit_length())
        elif node.op_type == "Clip" and len(operands) == 3 and _type_range(operands[0].dtype):
            low, high = operands[1:]
            bits = None if low is None or high is None else (int(high) - int(low)).bit_length()
        elif node.op_type not in (*_MOVING, "Cast"):
            return
        if bits:
            self._constant_bits[node.output[0]] = max(bits, 2)

    def note_layers(self, node: onnx.NodeProto, layers: list[str]) -> None:
        """`layers` are those with weights that the node has just made."""
        if node.op_type not in ("Conv", "ConvTranspose", "Gemm", "MatMul"):
            return
        for name in node.input[:2]:
            if self._constant_bits.get(name, MAX_BITS + 1) <= MAX_BITS:
                self.layer_bits |= dict.fromkeys(layers, self._constant_bits[name])

    def convert(self, node: onnx.NodeProto, call: Call) -> Any:
        """None for a node that is no quantiser, and is converted as usual."""
        coding = self.codes.get("".join(node.input[:1]))
        if call.op in QONNX_OPS:
            coding = _qonnx_coding(call)
            if isinstance(call.operands[0], Tensor):
                return _on_grid(call, coding)
            self._constant_bits[node.output[0]] = coding.bits
            return coding.rounded(call.operands[0])
        if call.op == "DequantizeLinear":
            return _dequantized(call, coding)
        if call.op == "QuantizeLinear" and coding is None:
            self.codes[node.output[0]] = _linear_coding(call)
            return call.x
        if coding and call.op == "Clip":  # how widths below 8 bits were written before opset 21
            low, high = call.constant(1, default=coding.low), call.constant(2, default=coding.high)
            self.codes[node.output[0]] = replace(coding, low=int(low), high=int(high))
            return call.x
        if coding and call.op in _MOVING and coding.scale.size == 1:
            self.codes[node.output[0]] = coding
        elif call.op != "Shape" and not self.codes.keys().isdisjoint(node.input):
            raise Unsupported(
                f"{call.op} works on the integers of a QuantizeLinear. Export the model in the "
                "QDQ format, where each is followed by a DequantizeLinear."
            )
        return None

    def check_output(self, name: str) -> None:
        if name in self.codes:
            raise Unsupported("this output holds integers. End it with a DequantizeLinear.")


def is_qonnx(node: onnx.NodeProto) -> bool:
    return node.domain in QONNX_DOMAINS and node.op_type in QONNX_OPS


def _qonnx_coding(call: Call) -> _Coding:
    scale = _scale(call)
    if call.op == "BipolarQuant":
        if (scale < 0).any():
            raise Unsupported("its scale must be positive.")
        return _Coding(scale, np.zeros((), np.float32), -1, 1, "SIGN")
    zero, widths = call.constant(2), np.unique(call.constant(3))
    if widths.size > 1 or widths[0] % 1 or not 1 <= widths[0] <= 64:
        raise Unsupported(f"its width must be one whole number of bits, not {widths.tolist()}.")
    signed, narrow = call.options.pop("signed", 1), call.options.pop("narrow", 0)
    rounding, count = call.options.pop("rounding_mode", "ROUND").upper(), 1 << int(widths[0])
    if rounding not in _ROUNDINGS:
        raise Unsupported(f"rounding_mode={rounding!r} is not supported.")
    if not signed:
        return _Coding(scale, zero, 0, count - 1 - narrow, rounding)
    if count == 2:
        return _Coding(scale, zero, -1, 1, "SIGN")
    return _Coding(scale, zero, -count // 2 + narrow, count // 2 - 1, rounding)


def _linear_coding(call: Call) -> _Coding:
    scale, zero = _scale(call), call.constant(2)
    axis, named = call.options.pop("axis", 1), call.options.pop("output_dtype", 0)
    call.options.pop("saturate", None)  # concerns only 8-bit floats
    for key in ("block_size", "precision"):
        if call.options.get(key) == 0:
            del call.options[key]
    if zero is None:
        usual = named if named and call.op == "QuantizeLinear" else onnx.TensorProto.UINT8
        zero = np.zeros(scale.shape, onnx.helper.tensor_dtype_to_np_dtype(usual))
    if not (ends := _type_range(zero.dtype)):
        raise Unsupported("a tensor may be quantised only to integers, not to narrow floats.")
    sizes = [1] * len(call.shape)
    sizes[axis if scale.size > 1 else 0] = -1
    return _Coding(scale.reshape(sizes), zero.astype(np.float64).reshape(sizes), *ends)


def _dequantized(call: Call, given: _Coding | None) -> Tensor:
    own = _linear_coding(call)
    if given is None:  # the samples themselves are the integers
        return _rescaled(call, call.x, call.name, own.scale, -own.zero * own.scale)
    x = _on_grid(call, given)
    if (own.scale == given.scale).all() and (own.zero == given.zero).all():
        return x
    offset = (given.zero - own.zero) * own.scale
    return _rescaled(call, x, f"{call.name}/scale", own.scale / given.scale, offset)


def _on_grid(call: Call, coding: _Coding) -> Tensor:
    source = call.builder.layers.get(call.x.name)
    while isinstance(source, Reshape):
        source = call.builder.layers.get(source.inputs[0])
    # No tensor of ours is so fine, and no softmax is computed in integers.
    if coding.bits > MAX_BITS or isinstance(source, Softmax):
        return call.x
    if coding.rounding not in _OF_TENSORS:
        raise Unsupported(
            f"rounding_mode={coding.rounding!r} is supported only for weights. A tensor may be "
            "rounded to nearest or down."
        )
    x, step, zero = call.x, coding.scale.flat[0], coding.zero.flat[0]
    usual = (coding.scale == step).all() and (coding.zero == zero).all() and step > 0
    usual &= zero % 1 == 0 and coding.low <= zero <= coding.high
    usual &= not (zero and coding.rounding == "SIGN")
    if not usual:  # a grid has one step, and holds zero
        x = _rescaled(call, x, f"{call.name}/before", 1 / coding.scale, coding.zero)
        step, zero = 1, 0
    grid = {"least": coding.low - int(zero), "most": coding.high - int(zero), "bits": coding.bits}
    made = Grid.model_validate({"step": step, "rounding": _OF_TENSORS[coding.rounding], **grid})
    x = replace(x, name=call.builder.add("requantize", call.name, x.name, grid=made))
    if usual:
        return x
    return _rescaled(call, x, f"{call.name}/after", coding.scale, -coding.zero * coding.scale)


def _rescaled(call: Call, x: Tensor, name: str, scale: Any, offset: Any) -> Tensor:
    source, (scale, offset) = call.by_channel(x, [scale, offset])
    return replace(x, name=call.builder.rescale(name, source, scale, offset))


def _scale(call: Call) -> NDArray[np.float32]:
    scale = np.asarray(call.constant(1), np.float32)
    if not scale.all() or not np.isfinite(scale).all():
        raise Unsupported("it has a scale of zero, NaN or infinity.")
    return scale


def _type_range(kind: np.dtype[Any]) -> tuple[int, int] | None:
    if not (whole := re.fullmatch(r"(u?)int(\d+)", kind.name)):
        return None
    count = 1 << int(whole[2])
    return (0, count - 1) if whole[1] else (-count // 2, count // 2 - 1)
