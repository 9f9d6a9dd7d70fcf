"""Recognises an activation that a file spells out in steps of which some cannot be built alone.

TensorFlow Lite has no softplus, for one, and writes `log(exp(x) + 1)`. As in `spelled_out`, the
steps are computed on sample values, and the result is compared with each function's.
"""

from collections.abc import Container, Mapping
from typing import Any, NamedTuple

import numpy as np
import onnx

from winoforge.frontends.builder import MALFORMED, Unsupported
from winoforge.frontends.onnx_constants import evaluate
from winoforge.frontends.onnx_tensor import Tensor
from winoforge.ops.functions import FUNCTIONS

ONLY_AS_STEPS = (
    *("Greater", "GreaterOrEqual", "Less", "LessOrEqual", "Log", "Reciprocal", "Sqrt", "Where"),
)
_STEPS = (
    *ONLY_AS_STEPS,
    *("Abs", "Add", "Clip", "Div", "Elu", "Exp", "Identity", "Max", "Min", "Mul", "Neg", "Relu"),
    *("Sigmoid", "Sub", "Tanh"),
)
_OWN_ATTRIBUTES = {"alpha", "max", "min"}  # of Elu and Clip
_MOST_STEPS = 32
_FAR = np.geomspace(8, 300, 32)  # no further, so that the square of an exponential is finite
_SAMPLES = np.concatenate([-_FAR[::-1], np.linspace(-8, 8, 257), _FAR])


class Spelled(NamedTuple):
    function: str
    slope: float
    source: Tensor


class Speller:
    def __init__(self, nodes: list[onnx.NodeProto], values: Mapping[str, Any], opset: int) -> None:
        """`values` are the tensors and constants of a walk, as far as it has come."""
        self.makers = {node.output[0]: node for node in nodes}
        self.values, self.opset = values, opset

    def spelled(self, node: onnx.NodeProto, codes: Container[str]) -> Spelled | None:
        """The function that the node gives, of the nearest built tensor outside `codes`."""
        near = [node.output[0]] if node.op_type in _STEPS else []
        for name in near:
            if len(near) < _MOST_STEPS:
                near += [each for each in self._read_by(name) if each not in near]
        for name in near[1:]:
            if isinstance(source := self.values.get(name), Tensor) and name not in codes:
                known = dict.fromkeys(near, ...) | {name: _SAMPLES}
                try:
                    with np.errstate(all="ignore"):
                        found = _matched(self._computed(near[0], known))
                except (Unsupported, *MALFORMED):
                    continue
                if found:
                    return Spelled(*found, source)
        return None

    def _read_by(self, name: str) -> list[str]:
        """The computed inputs of the step that makes it. Rounding to 8 bits or more is no step."""
        node = self.makers.get(name)
        if node is None or node.domain not in ("", "ai.onnx"):
            return []
        if node.op_type in _STEPS and {each.name for each in node.attribute} - _OWN_ATTRIBUTES:
            return []
        if node.op_type == "DequantizeLinear" and (codes := self.makers.get(node.input[0])):
            ours, theirs = (
                [np.asarray(self.values.get(k)) for k in each.input[1:]] for each in (node, codes)
            )
            same = len(ours) == len(theirs) and all(map(np.array_equal, ours, theirs))
            fine = same and ours[-1].dtype.kind in "iu"
            return codes.input[:1] if codes.op_type == "QuantizeLinear" and fine else []
        computed = (
            each for each in node.input if not isinstance(self.values.get(each), np.ndarray)
        )
        return list(filter(None, computed)) if node.op_type in _STEPS else []

    def _computed(self, name: str, known: dict[str, Any]) -> Any:
        """`known` holds `...` for what is yet to be computed. Anything else is a LookupError."""
        if not name:
            return None
        if isinstance(constant := self.values.get(name), np.ndarray):
            if constant.ndim > 1 or constant.size > 1 or constant.dtype.kind in "iu":
                raise LookupError(name)
            return np.asarray(constant.item(), np.float64)
        if known[name] is ...:
            node, first = self.makers[name], self._read_by(name)[0]
            if node.op_type == "DequantizeLinear":
                known[name] = self._computed(first, known)
            else:
                operands = [self._computed(each, known) for each in node.input]
                known[name] = evaluate(node, operands, self.opset)
        return known[name]


def _matched(values: Any) -> tuple[str, float] | None:
    slopes = {"elu": -values[0], "leaky_relu": values[0] / _SAMPLES[0]}
    for name, function in FUNCTIONS.items():
        slope = float(slopes.get(name, function.slope or 0))
        possible = name != "none" and (name not in slopes or slope > 0)
        if possible and np.allclose(values, function.apply(_SAMPLES, slope), 1e-5, 1e-5):
            return name, slope
    return None
