"""Whether a plan fits its boards, and what to say when nothing does."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from winoforge.config.board import Board
from winoforge.errors import WinoforgeError
from winoforge.families.table import FAMILIES
from winoforge.ir.integer import Format, IntLayer
from winoforge.pipeline.model import Plan

_RESOURCES = {"bram": "block RAMs", "dsp": "multipliers", "lut": "LUTs", "ff": "flip-flops"}


class DoesNotFit(WinoforgeError):
    """No plan for this network fits the budget and the boards."""


@dataclass(frozen=True)
class Excess:
    board: Board
    resource: str  # a field of Resources
    used: float
    available: float


def excess(plan: Plan, boards: Sequence[Board]) -> Excess | None:
    for board in boards:
        fit = plan.boards[board.name]
        for resource in _RESOURCES:
            used, available = getattr(fit.used, resource), getattr(fit.available, resource)
            if used > available:
                return Excess(board, resource, used, available)
    return None


def too_big(
    leanest: Plan,
    over: Excess,
    boards: Sequence[Board],
    replan: Callable[[Sequence[IntLayer]], Plan],
) -> DoesNotFit:
    """`replan` gives the leanest plan for other layers."""
    family = over.board.family
    largest = max(leanest.layers, key=lambda each: getattr(each.resources[family], over.resource))
    share = f"{getattr(largest.resources[family], over.resource):,g}"
    if over.resource == "bram":
        chip, design = FAMILIES[family], largest.design
        stores = filter(chip.in_blocks, design.kernel.memories(design.buffer_rows))
        biggest = max(stores, key=chip.blocks, default=None)
        share += f", mostly for {biggest.purpose}" if biggest else ""

    layers = [each.design.layer for each in leanest.layers]
    remedies = []
    if not excess(replan(_narrowed(layers, 4)), boards):
        widest = max(max(layer.input_format.bits, layer.weight_bits) for layer in layers)
        bits = next(
            bits
            for bits in range(widest - 1, 3, -1)
            if not excess(replan(_narrowed(layers, bits)), boards)
        )
        remedies.append(f"quantize.bits: {bits}")
    if roomy := [board.name for board in boards if not excess(leanest, [board])]:
        remedies.append(f"boards: [{', '.join(roomy)}]")
    advice = (
        f"The nearest setting that fits is {', or '.join(remedies)}."
        if remedies
        else f"No width fits: make it about {over.used / over.available:.1f} times smaller, by "
        "hand or with more search.iterations."
    )
    return DoesNotFit(
        f"The network does not fit {over.board.name}: at its smallest it needs {over.used:,g} "
        f"{_RESOURCES[over.resource]} and there are {over.available:,g}. Layer {largest.name!r} "
        f"takes {share}. {advice}"
    )


def _narrowed(layers: Sequence[IntLayer], bits: int) -> list[IntLayer]:
    def narrow(form: Format) -> Format:
        return Format(bits=min(form.bits, bits))

    return [
        layer.model_copy(
            update={
                "input_formats": tuple(map(narrow, layer.input_formats)),
                "output_format": narrow(layer.output_format),
                "weight_bits": min(layer.weight_bits, bits),
            }
        )
        for layer in layers
    ]
