"""What each TensorFlow Lite operator means, in the ONNX operators that are then imported."""

from collections.abc import Callable
from functools import partial

import numpy as np
from onnx import TensorProto
from tflite import ActivationFunctionType as Fused

from winoforge.frontends import tflite_shapes, tflite_windows
from winoforge.frontends.builder import Unsupported
from winoforge.frontends.tflite_call import Call

_RANGES = {"RELU6": (0, 6), "RELU_N1_TO_1": (-1, 1), "RELU_0_TO_1": (0, 1)}
# The operators that ONNX has under another name, with the same inputs and no options.
_RENAMED = {
    "ADD": "Add",
    "SUB": "Sub",
    "MUL": "Mul",
    "DIV": "Div",
    "ADD_N": "Sum",
    "MAXIMUM": "Max",
    "MINIMUM": "Min",
    "NEG": "Neg",
    "RELU": "Relu",
    "PRELU": "PRelu",
    "LOGISTIC": "Sigmoid",
    "TANH": "Tanh",
    "ELU": "Elu",
    "HARD_SWISH": "HardSwish",
    "LOG_SOFTMAX": "LogSoftmax",
    "ABS": "Abs",
    "EXP": "Exp",
    "POW": "Pow",
    "TILE": "Tile",
    "BROADCAST_TO": "Expand",
}
# The same, of those that are read only as steps of an activation.
_STEPS = {
    **dict.fromkeys(["SELECT", "SELECT_V2"], "Where"),
    **{kind.upper(): kind for kind in ("Greater", "Less", "Log", "Sqrt")},
    "GREATER_EQUAL": "GreaterOrEqual",
    "LESS_EQUAL": "LessOrEqual",
}


def _renamed(call: Call) -> str:
    values = [call.value(number) for number in range(len(call.operator.inputs))]
    return call.node((_RENAMED | _STEPS)[call.operator.kind], *values)


def _fully_connected(call: Call) -> str:
    """The weights are [units][terms], and the input is cut into rows of that many terms."""
    if call.option("WeightsFormat"):
        raise Unsupported("its weights are shuffled for one processor. Convert it again.")
    x, terms = call.value(), call.tensor(1).shape[1]
    if not call.option("KeepNumDims"):
        x = call.node("Reshape", x, [-1, terms], part="in")
    bias = [call.value(2)] if call.has(2) else []
    return call.node("Gemm", x, call.value(1), *bias, transB=1)


def _batch_matmul(call: Call) -> str:
    left, right = int(call.option("AdjX")), int(call.option("AdjY"))
    return call.node("Gemm", call.value(0), call.value(1), transA=left, transB=right)


def _clip(call: Call, value: str, kind: str, part: str = "") -> str:
    return call.node("Clip", value, *np.array(_RANGES[kind], np.float32), part=part)


def _softmax(call: Call) -> str:
    x, beta = call.value(), call.option("Beta", 1.0)
    return call.node("Softmax", x if beta == 1 else call.node("Mul", x, beta, part="beta"))


def _gelu(call: Call) -> str:
    form = "tanh" if call.option("Approximate") else "none"
    return call.node("Gelu", call.value(), approximate=form)


def _cast(call: Call) -> str:
    if "FLOAT" not in call.operator.outputs[0].type or call.tensor(0).quantised:
        raise Unsupported("a CAST is supported only from plain numbers to a float.")
    return call.node("Cast", call.value(), to=TensorProto.FLOAT)


def _fusing(convert: Callable[[Call], str], call: Call) -> str:
    """For the operators that may end in an activation of their own."""
    value = convert(call)
    match call.option("FusedActivationFunction"):
        case Fused.NONE:
            return value
        case Fused.RELU:
            return call.node("Relu", value, part="relu")
        case Fused.RELU6:
            return _clip(call, value, "RELU6", "relu6")
        case Fused.RELU_N1_TO_1:
            return _clip(call, value, "RELU_N1_TO_1", "clip")
    raise Unsupported("its fused activation is none of RELU, RELU6 and RELU_N1_TO_1.")


_FUSING: dict[str, Callable[[Call], str]] = {
    **dict.fromkeys(["ADD", "SUB", "MUL", "DIV"], _renamed),
    **dict.fromkeys(["AVERAGE_POOL_2D", "MAX_POOL_2D"], tflite_windows.pool),
    "CONCATENATION": tflite_shapes.concatenation,
    "CONV_2D": tflite_windows.convolution,
    "DEPTHWISE_CONV_2D": tflite_windows.depthwise,
    "FULLY_CONNECTED": _fully_connected,
    "TRANSPOSE_CONV": tflite_windows.transposed_convolution,
}

CONVERTERS: dict[str, Callable[[Call], str | list[str]]] = {
    **dict.fromkeys(_RENAMED, _renamed),
    **{kind: partial(_fusing, convert) for kind, convert in _FUSING.items()},
    **dict.fromkeys(_RANGES, lambda call: _clip(call, call.value(), call.operator.kind)),
    **dict.fromkeys(["DEPTH_TO_SPACE", "SPACE_TO_DEPTH"], tflite_windows.blocks),
    # Every tensor is read as the real numbers that it stands for, so these only name a new grid.
    **dict.fromkeys(["QUANTIZE", "DEQUANTIZE", "DENSIFY"], Call.value),
    **dict.fromkeys(["MEAN", "REDUCE_MAX", "SUM"], tflite_windows.reduce),
    **dict.fromkeys(["PAD", "PADV2"], tflite_windows.pad),
    **dict.fromkeys(["RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR"], tflite_windows.resize),
    **dict.fromkeys(["RESHAPE", "SQUEEZE", "EXPAND_DIMS"], tflite_shapes.reshape),
    **dict.fromkeys(["SPLIT", "SPLIT_V"], tflite_shapes.split),
    "BATCH_MATMUL": _batch_matmul,
    "CAST": _cast,
    "Convolution2DTransposeBias": tflite_windows.mediapipe_transposed_convolution,
    "GELU": _gelu,
    "LEAKY_RELU": lambda call: call.node("LeakyRelu", call.value(), alpha=call.option("Alpha")),
    "PACK": tflite_shapes.pack,
    "SHAPE": tflite_shapes.shape,
    "SLICE": tflite_shapes.plain_slice,
    "SOFTMAX": _softmax,
    "SQUARE": lambda call: call.node("Pow", call.value(), np.float32(2)),
    "STRIDED_SLICE": tflite_shapes.strided_slice,
    "TRANSPOSE": tflite_shapes.transpose,
}

STEPS: dict[str, Callable[[Call], str | list[str]]] = dict.fromkeys(_STEPS, _renamed)

# Why the other operators that files often hold are not built.
REASONS = {
    **dict.fromkeys(
        [
            *("LSTM", "RNN", "SVDF", "UNIDIRECTIONAL_SEQUENCE_LSTM", "UNIDIRECTIONAL_SEQUENCE_RNN"),
            *("BIDIRECTIONAL_SEQUENCE_LSTM", "VAR_HANDLE", "READ_VARIABLE", "ASSIGN_VARIABLE"),
        ],
        "it keeps a state from one step to the next",
    ),
    **dict.fromkeys(["IF", "WHILE", "CALL_ONCE"], "the hardware runs each layer once for a sample"),
    **dict.fromkeys(
        ["ARG_MAX", "ARG_MIN", "TOPK_V2", "NON_MAX_SUPPRESSION_V4", "NON_MAX_SUPPRESSION_V5"],
        "choosing among the results is left to the host",
    ),
    **dict.fromkeys(
        ["GATHER", "GATHER_ND", "EMBEDDING_LOOKUP"],
        "it takes values out of the order of their stream",
    ),
    **dict.fromkeys(
        ["SPACE_TO_BATCH_ND", "BATCH_TO_SPACE_ND"],
        "it moves pixels between samples, and is read only around a dilated convolution",
    ),
    **dict.fromkeys(
        ["L2_NORMALIZATION", "LOCAL_RESPONSE_NORMALIZATION", "RSQRT"],
        "it divides by a computed value",
    ),
    "MIRROR_PAD": "maps are padded only with zeros",
}
