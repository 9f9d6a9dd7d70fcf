"""Recognises an activation that a file spells out as arithmetic, such as `x * sigmoid(x)`.

Exporters differ in the order of the steps, so the steps are not matched. They are computed on
some sample values, and the result is compared with each function's.
"""

from collections.abc import Mapping
from functools import cache, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from winoforge.ops.activation import Activation
from winoforge.ops.add import Add
from winoforge.ops.functions import FUNCTIONS
from winoforge.ops.multiply import Multiply
from winoforge.ops.op import Op
from winoforge.ops.rescale import Rescale

_NAMES = ("hard_sigmoid", "hard_swish", "silu", "gelu", "gelu_tanh", "mish", "square")
_MOST_STEPS = 16
_FAR = np.geomspace(8, 1e6, 64)  # these show a clip that the named function lacks
_SAMPLES = np.concatenate([-_FAR, np.linspace(-8, 8, 257), _FAR])


def spelled_function(layers: Mapping[str, Op], output: str) -> tuple[str, str] | None:
    """A function and a tensor, of which the layers make `output` exactly that function."""
    if isinstance(layers.get(output), Activation):
        return None
    for source in _steps(layers, output):
        values = _values(layers, output, source)
        for name in _NAMES if values is not None and np.isfinite(values).all() else ():
            function = FUNCTIONS[name]
            if np.allclose(values, function.apply(_SAMPLES, function.slope or 0), 2e-6, 2e-6):
                return name, source
    return None


def _is_pointwise(layer: Op | None) -> bool:
    if isinstance(layer, Rescale):
        return len(layer.scale) == len(layer.offset) == 1
    return isinstance(layer, Activation | Add | Multiply)


def _steps(layers: Mapping[str, Op], output: str) -> list[str]:
    """The tensors from which pointwise layers lead to `output`, the nearest first."""
    found = [output]
    for name in found:
        if len(found) <= _MOST_STEPS and _is_pointwise(layers.get(name)):
            found += [source for source in layers[name].inputs if source not in found]
    return found[1:]


def _values(layers: Mapping[str, Op], output: str, source: str) -> Any:
    """`output` when `source` holds the samples. None if it depends on anything else."""
    near = {output, *_steps(layers, output)}

    @cache
    def of(name: str) -> NDArray[Any] | None:
        layer = layers.get(name)
        if name == source:
            return _SAMPLES
        if layer is None or name not in near or not _is_pointwise(layer):
            return None
        inputs = [values for each in layer.inputs if (values := of(each)) is not None]
        if len(inputs) < len(layer.inputs):
            return None
        if isinstance(layer, Rescale):
            return np.asarray(inputs[0] * layer.scale[0] + layer.offset[0])
        if isinstance(layer, Activation):
            return FUNCTIONS[layer.function].apply(inputs[0], layer.parameter)
        return np.asarray(reduce(np.add if isinstance(layer, Add) else np.multiply, inputs))

    with np.errstate(all="ignore"):
        return of(output)
