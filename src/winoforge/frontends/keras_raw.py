"""Keras 2's raw operations, such as `tf.concat(...)`, as the layers that do the same.

A saved call gives its first argument by position, and every other by keyword.
"""

from itertools import accumulate
from typing import Any

from winoforge.frontends.builder import Unsupported
from winoforge.frontends.keras_call import Call

RAW_CLASSES = ("TFOpLambda", "TensorFlowOpLayer", "SlicingOpLambda")

_SAME_NAME = {
    "math": "Abs Add Erf Exp Maximum Minimum Multiply Negative Sigmoid Softplus Square Subtract "
    "Tanh",
    "nn": "Elu Gelu Relu Relu6 Selu Silu Softmax Softsign",
    "": "Reshape Split Transpose",
}
CLASSES = {
    **{
        f"{module}.{kind.lower()}".lstrip("."): kind
        for module, kinds in _SAME_NAME.items()
        for kind in kinds.split()
    },
    "__operators__.add": "Add",
    "__operators__.getitem": "GetItem",
    "clip_by_value": "Clip",
    "concat": "Concatenate",
    "expand_dims": "ExpandDims",
    "image.resize": "Resize",
    "math.reduce_max": "Max",
    "math.reduce_mean": "Mean",
    "math.truediv": "TrueDivide",
    "nn.depth_to_space": "DepthToSpace",
    "nn.leaky_relu": "LeakyRelu",
    "nn.space_to_depth": "SpaceToDepth",
    "pad": "Pad",
    "squeeze": "Squeeze",
}
# TensorFlow's keywords, where the class has another name for them.
_OPTIONS = {
    "clip_value_max": "x_max",
    "clip_value_min": "x_min",
    "method": "interpolation",
    "num_or_size_splits": "indices_or_sections",
    "paddings": "pad_width",
    "perm": "axes",
    "shape": "newshape",
}


def as_layer(call: Call) -> None:
    """The call's last operand is its keywords, less those that are tensors."""
    function = str(call.options.pop("function", None)).removeprefix("compat.v1.")
    *call.operands, keywords = call.operands
    if function not in CLASSES or not isinstance(keywords, dict):
        raise Unsupported(
            f"this raw TensorFlow operation ({function}) is not supported. Use a Keras layer."
        )
    call.kind = CLASSES[function]
    call.options |= {_OPTIONS.get(key, str(key)): value for key, value in keywords.items()}
    if "y" in call.options:
        call.operands.append(call.options.pop("y"))
    if call.kind == "GetItem":
        keys = call.options.pop("slice_spec")
        call.operands += map(_as_in_keras_3, keys if isinstance(keys, list) else [keys])
    if call.kind == "Split":
        call.options.setdefault("axis", 0)
        if isinstance(sizes := call.options["indices_or_sections"], list):
            rest = call.x.sizes(call.builder)[
                call.x.axes.index(call.axis(keywords["axis"], call.x))
            ]
            rest -= sum(size for size in sizes if size >= 0)
            stops = accumulate(rest if size < 0 else size for size in sizes[:-1])
            call.options["indices_or_sections"] = list(stops)


def _as_in_keras_3(key: Any) -> Any:
    is_slice = isinstance(key, dict) and "start" in key
    return {"class_name": "__slice__", "config": key} if is_slice else key
