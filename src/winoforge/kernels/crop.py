"""Takes every value of a map, and passes on those that lie in the part."""

from collections.abc import Sequence
from math import gcd, prod
from typing import final

import numpy as np

from winoforge.ir.integer import IntLayer
from winoforge.kernels.design import Design
from winoforge.kernels.kernel import Schedule
from winoforge.kernels.logic import Logic
from winoforge.kernels.sources import Hls, Parameters, Rtl
from winoforge.kernels.streaming import Streaming
from winoforge.kernels.timeline import Timeline
from winoforge.ops.crop import slices


@final
class Crop(Streaming):
    name = "crop"

    @classmethod
    def most_lanes(cls, layer: IntLayer) -> int:
        return gcd(*_axes(layer)[2][:3]) if layer.spacing[2] == 1 else 1

    @property
    def steps(self) -> dict[str, int]:
        return {"compute": prod(self.layer.input_shape) // self.unroll.channels}

    @property
    def delay(self) -> int:
        return 1

    def schedule(self, design: Design, given: Sequence[Timeline]) -> Schedule:
        streamed = super().schedule(design, given)
        # Within a row the kept values are taken to come evenly, and each is out by at most this.
        gap = self.layer.spacing[1] * self.layer.input_shape[2] - self.layer.output_shape[2]
        return Schedule(streamed.taken, self._kept(streamed.made, gap / self.input_values[0]))

    def earliest(self, given: Sequence[Timeline]) -> Timeline:
        return self._kept(super().earliest(given), 0)

    def _kept(self, streamed: Timeline, slack: float) -> Timeline:
        """`streamed` is for a stage that drops nothing."""
        layer, (rows, columns, channels) = self.layer, slices(self.layer)
        (height, width, depth), row = layer.input_shape, prod(layer.output_shape[1:])
        ends = [
            columns.start * depth + channels.start + 1,
            (columns.stop - 1) * depth + channels.stop,
        ]
        given = (np.arange(height)[rows, None] * width * depth + ends).ravel() / self.input_values[
            0
        ]
        made = (np.arange(len(given) // 2)[:, None] * row + [1, row]).ravel()
        made = made / prod(layer.output_shape)
        corners = np.concatenate([streamed.shares - slack, streamed.shares + slack])
        shares = np.unique([*made, *np.interp(corners, given, made)])
        places = np.interp(shares, made, given)
        row_ends = given[1::2][np.searchsorted(made[1::2], shares - 1e-12)]
        row_starts = given[::2][np.searchsorted(made[1::2], shares - 1e-12)]
        latest = streamed.time_of(np.minimum(places + slack, row_ends))
        soonest = streamed.time_of(np.clip(places - slack, np.minimum(places, row_starts), None))
        early = streamed.early + float(np.max(latest - soonest))
        return Timeline(shares, latest, streamed.period, early)

    def count_logic(self, logic: Logic) -> None:
        logic.control(20 + 4 * prod(self.layer.input_shape).bit_length())

    def _in_beats(self) -> dict[str, tuple[int, ...]]:
        rows, columns, (*values, step) = _axes(self.layer)
        beats = (*(each // self.unroll.channels for each in values), step)
        names = ("Size", "Start", "Stop", "Step")
        return dict(zip(names, zip(beats, columns, rows, strict=True), strict=True))

    def rtl(self, design: Design) -> Rtl:
        axes: Parameters = {f"{name.upper()}S": own for name, own in self._in_beats().items()}
        return Rtl((self.one_stage("wf_crop", axes),))

    def hls(self, design: Design) -> Hls:
        own = {
            axis + name: value
            for name, values in self._in_beats().items()
            for axis, value in zip(("Beat", "Column", "Row"), values, strict=True)
        }
        constants = self.layer_constants(design) | {"The part that is kept.": own}
        return Hls("wf_crop.h", "crop<Config>", constants)


def _axes(layer: IntLayer) -> list[tuple[int, int, int, int]]:
    """Size, start, stop and step. Whole pixels side by side count as one, so beats can be wider."""
    axes = [
        (size, cut.start, cut.stop, cut.step)
        for size, cut in zip(layer.input_shape, slices(layer), strict=True)
    ]
    (width, left, right, step), depth = axes[1], layer.input_shape[2]
    if step == 1 and layer.output_shape[2] == depth:
        return [axes[0], (1, 0, 1, 1), (width * depth, left * depth, right * depth, 1)]
    return axes
