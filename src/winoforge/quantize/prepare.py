"""All that comes before the choice of widths, and what the host must then be told."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from winoforge.config.quantize import QuantizeSettings
from winoforge.data.store import Dataset
from winoforge.ir.integer import IntNetwork, Range, RawRange
from winoforge.ir.node import INPUT, batch_size
from winoforge.network.lower import Lowered
from winoforge.ops.table import op_of
from winoforge.quantize.calibration import Calibration, calibrate
from winoforge.quantize.convert import convert, convert_to_format
from winoforge.quantize.equalize import equalize
from winoforge.quantize.kept import is_exact, tensor_grids
from winoforge.quantize.offsets import centred, closed_gaps, single_precision
from winoforge.quantize.outliers import Screening, screen
from winoforge.quantize.view import View
from winoforge.quantize.widths import Widths, widths_for
from winoforge.runtime.coding import SCORE_FUNCTIONS

_UNLIKE_DEVIATIONS = 2  # beyond this ratio, one step for all channels wastes most pixel levels
_FAINTEST = 0.05  # the quantile of the samples' peaks


@dataclass(frozen=True)
class Prepared:
    network: Lowered  # gives the framework's answers, though not its last saturating function
    screening: Screening
    calibration: Calibration | None  # None with `quantize.format`
    host: dict[str, Any]  # fields of the integer graph

    @property
    def source(self) -> Lowered:
        """The float network whose tensors the integers stand for."""
        return self.calibration.network if self.calibration else self.network

    def with_settings(self, settings: QuantizeSettings) -> IntNetwork:
        if settings.format:
            return self._for_host(convert_to_format(self.network, settings))
        return self.with_widths(widths_for(self.network.nodes, settings))

    def with_widths(self, widths: Widths) -> IntNetwork:
        assert self.calibration
        return self._for_host(convert(self.calibration, widths))

    def _for_host(self, fixed: IntNetwork) -> IntNetwork:
        return replace(fixed, graph=fixed.graph.model_copy(update=self.host))


def prepare(network: Lowered, dataset: Dataset, settings: QuantizeSettings) -> Prepared:
    host: dict[str, Any] = {"input_shape": network.input_shape}
    if op_of(last := network.nodes[-1]).gathers_outputs:
        host["output_functions"] = ()
        for number in range(len(last.inputs)):
            network, functions = without_saturation(network, number)
            host["output_functions"] += (functions,)
    else:
        network, host["score_functions"] = without_saturation(network)
    grids = tensor_grids(network.nodes)
    input_range = None if INPUT in grids else _pixel_range(dataset)
    views = {
        shape
        for node in network.nodes
        for name, shape in zip(node.inputs, node.input_shapes, strict=True)
        if name == INPUT
    }
    # A channel is what the readers take it for: behind a flattening, every value is one.
    if input_range is None and len(views) == 1:
        network = replace(network, input_shape=views.pop())
    screening = screen(network, dataset)
    host["raw_range"] = _raw_range(screening.train, batch_size(network.nodes))
    if settings.format:
        return Prepared(network, screening, None, host)

    def measured(changed: Lowered, offsets: tuple[float, ...]) -> Calibration:
        images = settings.calibration_images
        return calibrate(single_precision(changed), screening.train, images, input_range, offsets)

    calibration = measured(network, ())
    if grids or is_exact(network.nodes):  # a gain or an offset would move values off their grids
        return Prepared(network, screening, calibration, host)
    moved, offsets = centred(calibration)
    if moved is not calibration.network:
        calibration = measured(moved, offsets)
    moved, host["score_offsets"] = closed_gaps(calibration)
    if moved is not calibration.network:
        calibration = measured(moved, offsets)
    return Prepared(network, screening, equalize(calibration), host)


def without_saturation(
    network: Lowered, output: int | None = None
) -> tuple[Lowered, tuple[str, ...]]:
    """Leaves to the host each last function that saturates, since integers would tie there.

    Its layer stays and passes its input on, so that names, settings and tasks hold. `output`
    says which, of several.
    """
    nodes = {node.name: node for node in network.nodes}
    functions: tuple[str, ...] = ()
    frontier = {network.nodes[-1].name}
    behind: set[str] = set()
    kept = {INPUT}
    if output is not None:
        ends = list(network.nodes[-1].inputs)
        frontier, behind = {ends.pop(output)}, frontier
        kept.update(ends)
    while kept.isdisjoint(frontier):
        # A function that rises may come after a selection as well as before it.
        passing = {
            name
            for name in frontier
            if op_of(node := nodes[name]).selects
            and node.activation == "none"
            and not node.pad_with_zeros
        }
        if not passing:
            passing, found = frontier, {nodes[name].activation for name in frontier}
            outside = (node for name, node in nodes.items() if name not in behind)
            shared = any(not (frontier | behind).isdisjoint(node.inputs) for node in outside)
            if len(found) > 1 or not found <= SCORE_FUNCTIONS.keys() or shared:
                break
            functions = (*found, *functions)
            for name in frontier:
                stored = nodes[name].stored.model_copy(update={"grid": None})
                nodes[name] = nodes[name].model_copy(
                    update={"activation": "none", "stored": stored}
                )
        behind |= passing
        frontier = frontier - passing | {each for name in passing for each in nodes[name].inputs}
    return replace(network, nodes=tuple(nodes.values())), functions


def _pixel_range(dataset: Dataset) -> Range | None:
    """The input's bounds, if its integers are to be the 8-bit pixels themselves."""
    preprocessing = dataset.preprocessing
    deviations = np.abs(preprocessing.std)
    if preprocessing.dtype != "uint8" or deviations.max() > _UNLIKE_DEVIATIONS * deviations.min():
        return None
    return preprocessing.value_range()


def _raw_range(train: View, size: int) -> RawRange:
    ends = []
    for start in range(0, len(train), size):
        raw = train.split.raw(train.rows[start : start + size]).real
        values = raw.reshape(len(raw), -1)
        ends.append(np.stack([values.min(axis=1), values.max(axis=1)]).astype(np.float64))
    both = np.hstack(ends)
    peaks = np.abs(both).max(axis=0)
    faintest = np.quantile(peaks[peaks > 0], _FAINTEST) if peaks.any() else 0
    return RawRange(low=float(both.min()), high=float(both.max()), faintest=float(faintest))
