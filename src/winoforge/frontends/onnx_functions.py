"""ONNX's functions of one value."""

from collections.abc import Callable

import numpy as np

from winoforge.frontends.builder import Unsupported
from winoforge.frontends.onnx_call import Call
from winoforge.frontends.onnx_tensor import Tensor
from winoforge.ops.functions import SELU_ALPHA, SELU_SCALE

_PLAIN = {
    **{op: op.lower() for op in ("Relu", "Sigmoid", "Tanh", "Softplus", "Softsign", "Mish")},
    "Abs": "abs",
    "Erf": "erf",
    "Exp": "exponential",
    "HardSwish": "hard_swish",
}


def _plain(call: Call) -> Tensor:
    return call.elementwise("activation", function=_PLAIN[call.op])


def _sloped(call: Call, function: str, source: str, slope: float, name: str = "") -> Tensor:
    if slope <= 0:
        raise Unsupported(f"its alpha is {slope}, but must be positive.")
    name = call.builder.add("activation", name or call.name, source, function=function, slope=slope)
    return Tensor(name, call.x.positions)


def _elu(call: Call) -> Tensor:
    return _sloped(call, call.op.lower(), call.x.name, call.options.pop("alpha", 1.0))


def _selu(call: Call) -> Tensor:
    alpha, gamma = call.options.pop("alpha", SELU_ALPHA), call.options.pop("gamma", SELU_SCALE)
    if np.allclose([alpha, gamma], [SELU_ALPHA, SELU_SCALE], 1e-6):
        return call.elementwise("activation", function="selu")
    elu = _sloped(call, "elu", call.x.name, alpha, f"{call.name}/elu")
    return Tensor(call.builder.rescale(call.name, elu.name, gamma), call.x.positions)


def _hard_sigmoid(call: Call) -> Tensor:
    alpha, beta = call.options.pop("alpha", 0.2), call.options.pop("beta", 0.5)
    if beta == 0.5 and alpha > 0:
        return _sloped(call, "hard_sigmoid", call.x.name, alpha)
    source = call.builder.rescale(f"{call.name}/before", call.x.name, alpha, beta - 0.5)
    return _sloped(call, "hard_sigmoid", source, 1.0)


def _gelu(call: Call) -> Tensor:
    function = {"none": "gelu", "tanh": "gelu_tanh"}[call.options.pop("approximate", "none")]
    return call.elementwise("activation", function=function)


def _swish(call: Call) -> Tensor:
    if (alpha := call.options.pop("alpha", 1.0)) != 1:
        raise Unsupported(f"its alpha is {alpha}, but only 1 is supported.")
    return call.elementwise("activation", function="silu")


def _power(call: Call) -> Tensor:
    exponents = set(np.ravel(call.constant(1)).tolist())
    if exponents == {2}:
        return call.elementwise("activation", function="square")
    if exponents != {3} or np.ndim(call.constant(1)) > len(call.shape):
        raise Unsupported("Pow is supported only with the exponents 2 and 3.")
    return Tensor(call.builder.multiply(call.name, *[call.x.name] * 3), call.x.positions)


CONVERTERS: dict[str, Callable[[Call], Tensor]] = {
    **dict.fromkeys(_PLAIN, _plain),
    **dict.fromkeys(["Elu", "Celu"], _elu),
    "Gelu": _gelu,
    "HardSigmoid": _hard_sigmoid,
    "Pow": _power,
    "Selu": _selu,
    "Swish": _swish,
}
