"""Gives each buffer its place: on the chip where it fits, and otherwise in memory."""

from dataclasses import dataclass

from winoforge.array.lowering import Lowered
from winoforge.array.views import Buffer
from winoforge.runtime.array.instructions import Space
from winoforge.runtime.array.shape import ArrayShape


@dataclass(frozen=True)
class Placement:
    scratch_words: int
    result_words: int
    # For each stage, the words at the start of the map RAM that no buffer needs. Maps that are in
    # memory pass through them, so they are never less than a quarter of it.
    staging_words: list[int]


def place(lowered: Lowered, shape: ArrayShape) -> Placement:
    result_words = 0
    for buffer in dict.fromkeys(
        plane.buffer for each in lowered.outputs for view in each for plane in view.planes
    ):
        buffer.space, buffer.address = Space.RESULT, result_words
        result_words += buffer.words

    last_use = {b: index for index, stage in enumerate(lowered.stages) for b in stage.buffers()}
    live: dict[Space, dict[Buffer, int]] = {Space.CHIP: {}, Space.DATA: {}}
    scratch_words, staging_words = 0, []
    for index, stage in enumerate(lowered.stages):
        for buffer in (each for each in stage.destination.buffers if each.space is None):
            # The chip is filled from its end, which leaves the most room for staging.
            depth = _first_gap(live[Space.CHIP], buffer.words)
            if depth + buffer.words <= shape.map_words * 3 // 4:
                buffer.space, buffer.address = Space.CHIP, shape.map_words - depth - buffer.words
            else:
                depth = _first_gap(live[Space.DATA], buffer.words)
                buffer.space, buffer.address = Space.DATA, depth
                scratch_words = max(scratch_words, depth + buffer.words)
            live[buffer.space][buffer] = depth
        staging_words.append(min((b.address for b in live[Space.CHIP]), default=shape.map_words))
        for space, held in live.items():
            live[space] = {b: depth for b, depth in held.items() if last_use[b] > index}
    return Placement(scratch_words, result_words, staging_words)


def _first_gap(starts: dict[Buffer, int], words: int) -> int:
    free = 0
    for buffer, start in sorted(starts.items(), key=lambda item: item[1]):
        if start - free >= words:
            break
        free = start + buffer.words
    return free
