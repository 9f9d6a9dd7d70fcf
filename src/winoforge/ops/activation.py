"""An activation function. A rectifier folds into its producer; anything else is a `lookup` node.

With f = `fraction_bits` and i = (x + 2**(bits - 1)) >> f, a lookup gives
`clip(base[i] + ((slope[i] * (x & (2**f - 1)) + 2**f // 2) >> f), low, high)`.
Its arrays are `base` (output bits) and `slope` (output bits + 1), each [2**(bits - f)].
"""

from collections.abc import Sequence
from typing import Any, Literal, final

import numpy as np
from numpy.typing import NDArray

from winoforge.ir.bundle import Arrays
from winoforge.ir.geometry import Shape
from winoforge.ir.integer import Codes, Format, Integers, IntLayer, Range
from winoforge.ir.node import Node
from winoforge.ops.draft import Draft
from winoforge.ops.functions import FUNCTIONS, RECTIFIERS, FunctionName, function_of
from winoforge.ops.op import Channels, Computed, Example, Floats, KerasSite, Tensors, Tie, Width

INDEX_BITS = 9  # 512 entries: one block RAM on every family
# Most functions bend on a small part of a wide input range, and so need closer knots.
_USUAL_INDEX_BITS = 11
_STRAIGHT_OR_BOUNDED = (*RECTIFIERS, "leaky_relu", "sigmoid", "tanh", "hard_sigmoid", "erf")
_OWN_INDEX_BITS = dict.fromkeys(_STRAIGHT_OR_BOUNDED, INDEX_BITS) | {"softsign": 12}


@final
class Activation(Computed):
    op: Literal["activation"] = "activation"
    function: FunctionName
    slope: float = 0.0  # of leaky_relu or hard_sigmoid, or the alpha of elu or celu

    in_place = True

    @classmethod
    def examples(cls) -> list[Example]:
        """Softsign is never flat, so its input keeps its whole range and a coarse step. Behind a
        sum of 36 products, half that step is already 0.1% of its largest value. It gets 9.
        """
        return [
            Example(
                (2, 3, 1 if name == "softsign" else 4),
                {"function": name, "slope": 0.1 if name == "leaky_relu" else 0.0},
            )
            for name in FUNCTIONS
            if name != "none"
        ]

    @property
    def parameter(self) -> float:
        """Only leaky_relu can have a slope of zero. For the others, that means the usual one."""
        usual = FUNCTIONS[self.function].slope or 0.0
        return self.slope if self.slope or self.function == "leaky_relu" else usual

    def output_shape(self, inputs: Sequence[Shape]) -> Shape:
        return inputs[0]

    def check(self, shape: Shape) -> None:
        if self.slope and FUNCTIONS[self.function].slope is None:
            sloped = [name for name, function in FUNCTIONS.items() if function.slope]
            raise self.refusal(f"only {', '.join(sloped)} have a slope, not {self.function}.")
        if self.slope < 0 and self.function in ("hard_sigmoid", "celu"):
            raise self.refusal(f"its slope is {self.slope}, but must be positive.")

    def in_keras(self, inputs: Sequence[Any], site: KerasSite) -> Any:
        if own := FUNCTIONS[self.function].in_keras:
            return own(site.keras, inputs[0], self.parameter)
        return site.keras.layers.Activation(self.function)(inputs[0])

    def lowered(self, draft: Draft, stored: Arrays | None) -> list[Draft]:
        draft.change(op="lookup", activation=self.function, slope=self.parameter)
        draft.folds = ("rectifier into producer",) if self.function in RECTIFIERS else ()
        return [draft]

    def width(self) -> Width:
        return "kept"

    def incidental(self) -> bool:
        return True

    def gives_probabilities(self) -> bool:
        return self.function == "sigmoid"

    @classmethod
    def run_float(cls, node: Node, arrays: Arrays, maps: Sequence[Floats]) -> NDArray[Any]:
        return maps[0]

    @classmethod
    def run_tensors(cls, tf: Any, node: Node, arrays: Tensors, maps: Sequence[Any]) -> Any:
        return maps[0]

    @classmethod
    def run_integer(cls, layer: IntLayer, arrays: Arrays, maps: Sequence[Codes]) -> Integers:
        bits = fraction_bits(layer)
        index, fraction = np.divmod(maps[0].astype(np.int64) - layer.input_format.low, 1 << bits)
        rise = (arrays["slope"][index] * fraction + (1 << bits) // 2) >> bits
        return np.asarray(np.clip(arrays["base"][index] + rise, layer.low, layer.high))

    @classmethod
    def ties(cls) -> Tie:
        return "nothing"

    @classmethod
    def bounds(cls, node: Node, inputs: Sequence[Range]) -> Range:
        return function_of(node).values

    @classmethod
    def passed_gains(cls, node: Node, inputs: Sequence[Channels]) -> Sequence[Channels]:
        return inputs

    @classmethod
    def needed(cls, node: Node, wanted: Range, form: Format) -> Range:
        return function_of(node).varies(form.bits, node.slope)

    @classmethod
    def tables(cls, layer: IntLayer, input_scales: Sequence[float], output_scale: float) -> Arrays:
        source, target = layer.input_format, layer.output_format
        knots = np.arange(source.low, source.high + 2, 1 << fraction_bits(layer))
        # ReLU6 bends between two knots, so the layer's `high` makes that corner, not the table.
        curve = FUNCTIONS["relu"] if layer.activation == "relu6" else function_of(layer)
        values = curve.apply((knots - source.zero_point) * input_scales[0], layer.slope)
        codes = np.rint(values / output_scale) + target.zero_point
        base = np.clip(codes[:-1], target.low, target.high)
        steepest = (1 << target.bits) - 1 if fraction_bits(layer) else 0
        slope = np.clip(codes[1:] - base, -steepest, steepest)
        return {"base": base.astype(np.int16), "slope": slope.astype(np.int32)}


def fraction_bits(layer: IntLayer) -> int:
    """The low bits of a lookup's input that interpolate between table entries."""
    index_bits = _OWN_INDEX_BITS.get(layer.activation, _USUAL_INDEX_BITS)
    return max(layer.input_format.bits - index_bits, 0)
