"""Batch normalisation. It folds into the layer before it, or becomes a 1x1 depthwise layer."""

from collections.abc import Sequence
from typing import Any, Literal, final

import numpy as np
from numpy.typing import NDArray

from winoforge.ir.bundle import Arrays
from winoforge.ir.geometry import Shape
from winoforge.ops.depthwise import as_affine
from winoforge.ops.draft import Draft
from winoforge.ops.op import Example, KerasSite, Op, Width

_MOMENTUM = 0.9  # Keras's 0.99 leaves the statistics far behind after a short training


@final
class BatchNorm(Op):
    """Arrays, each [channels]: `mean`, `variance`, `gamma` if it scales, `beta` if it centres."""

    op: Literal["batch_norm"] = "batch_norm"
    epsilon: float = 1e-3
    center: bool = True
    scale: bool = True

    @classmethod
    def examples(cls) -> list[Example]:
        return [Example((3, 4, 5), {}), Example((1, 1, 6), {"center": False, "scale": False})]

    def output_shape(self, inputs: Sequence[Shape]) -> Shape:
        return inputs[0]

    def check(self, shape: Shape) -> None:
        if self.epsilon < 0:
            raise self.refusal(f"epsilon must not be negative, but is {self.epsilon}.")

    def check_arrays(self, arrays: Arrays) -> None:
        if arrays["variance"].min() + self.epsilon <= 0:
            raise self.refusal("its variance plus epsilon is not positive. Train it again.")

    def array_shapes(self, channels: int) -> dict[str, tuple[int, ...]]:
        keys = ["gamma"] * self.scale + ["beta"] * self.center + ["mean", "variance"]
        return dict.fromkeys(keys, (channels,))

    def in_keras(self, inputs: Sequence[Any], site: KerasSite) -> Any:
        options = self.model_dump(include={"epsilon", "center", "scale"})
        norm = site.keras.layers.BatchNormalization(momentum=_MOMENTUM, name=site.name, **options)
        return norm(inputs[0])

    def lowered(self, draft: Draft, stored: Arrays | None) -> list[Draft]:
        draft.folds = ("affine into producer",)
        if stored is None:
            return [as_affine(draft, None, None)]
        deviation = np.sqrt(stored["variance"].astype(np.float64) + self.epsilon)
        scale = (stored["gamma"] if self.scale else 1.0) / deviation
        offset = (stored["beta"] if self.center else 0.0) - stored["mean"] * scale
        return [as_affine(draft, scale, offset)]

    def width(self) -> Width:
        return "kept"

    def incidental(self) -> bool:
        return True

    def gains(self, arrays: Arrays) -> NDArray[Any] | float:
        deviation = np.sqrt(arrays["variance"] + self.epsilon)
        return np.asarray(np.abs(arrays.get("gamma", 1.0)) / deviation)
