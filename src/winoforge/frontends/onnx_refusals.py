"""Why an ONNX operator is not built."""

from collections.abc import Iterable

import onnx

from winoforge.frontends.builder import Unsupported
from winoforge.frontends.onnx_spelled import ONLY_AS_STEPS

_BY_REASON = {
    "it keeps a state from one step to the next": ("GRU", "LSTM", "RNN"),
    "the hardware runs each layer once for a sample": ("If", "Loop", "Scan"),
    "choosing among the results is left to the host": (
        *("ArgMax", "ArgMin", "Hardmax", "NonMaxSuppression", "NonZero", "TopK"),
    ),
    "it takes values out of the order of their stream": (
        *("GatherElements", "GatherND", "GridSample", "RoiAlign", "ScatterND"),
    ),
    "it divides by a computed value": (
        *("GroupNormalization", "InstanceNormalization", "LayerNormalization"),
        *("LpNormalization", "LRN"),
    ),
    "it is read only as a step of an activation, such as softplus or SELU": ONLY_AS_STEPS,
    "the hardware has integers, and no narrow floats": ("FloatQuant",),
    "FINN makes it from a Quant. Give the QONNX file that FINN started from": ("MultiThreshold",),
}
_REASONS = {op: reason for reason, ops in _BY_REASON.items() for op in ops}


def unsupported(node: onnx.NodeProto, custom: bool, known: Iterable[str]) -> Unsupported:
    op = node.op_type
    if op in _REASONS:
        return Unsupported(f"the operator {op} is not supported: {_REASONS[op]}.")
    if custom:
        return Unsupported(
            f"{node.domain}.{op} is a custom operator, whose arithmetic is not in the file."
        )
    return Unsupported(
        f"the operator {op} is not supported: no layer computes it. These are: "
        f"{', '.join(sorted(known))}."
    )
