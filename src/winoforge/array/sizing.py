"""Which array the settings, the widths and the boards give. No network has a say in it."""

from collections.abc import Iterator, Sequence
from itertools import product

from winoforge.array.errors import NotOnArray
from winoforge.array.estimates import resources
from winoforge.config.board import Board
from winoforge.config.hardware import HardwareSettings
from winoforge.config.memory import Memory
from winoforge.families.table import FAMILIES
from winoforge.pipeline.budget import DEFAULT_MULTIPLIERS, room_for_multipliers
from winoforge.pipeline.estimates import available
from winoforge.pipeline.lighter import easy_luts
from winoforge.runtime.array.shape import MOST_GROUPS, ArrayShape

LANES = (32, 16, 8, 4)
# Words of the map RAM, rows of sums and words of the weight FIFO, the roomiest first.
_MEMORIES = ((16384, 1024, 1024), (8192, 512, 1024), (4096, 512, 512), (2048, 256, 512))
_SMALLEST_MEMORIES = (1024, 128, 512)
_TILES_GAIN = 2  # on a usual network
# Each group makes a slot slower to load, so wider words win if they are nearly as strong.
_NEARLY = 0.75
_PIPELINE_KEYS = ("algorithm", "schedule", "layers")


def check_settings(hardware: HardwareSettings) -> None:
    """Refuses what only a pipeline has."""
    given, usual = hardware.model_fields_set, HardwareSettings()
    if "engine" in given and hardware.engine == "hls":
        raise NotOnArray(
            "hardware.engine: the array is hand-written RTL, and the C++ engine does not build it. "
            "Remove the key, or set it to rtl."
        )
    if "weights" in given and hardware.weights == "fixed":
        raise NotOnArray(
            "hardware.weights: the array reads its weights from memory, so they are never fixed. "
            "Remove the key."
        )
    for key in _PIPELINE_KEYS:
        if getattr(hardware, key) != getattr(usual, key):
            raise NotOnArray(
                f"hardware.{key}: only a pipeline takes this, since the array's compiler chooses "
                "for each layer. Remove the key."
            )


def memory_of(boards: Sequence[Board]) -> Memory:
    """One program serves all the boards, so it is made for the worst of their memories."""
    memories = []
    for board in boards:
        if board.memory is None:
            raise NotOnArray(
                f"boards: the array keeps its weights in DRAM, and the file of {board.name} has no "
                "key `memory`. Choose another board."
            )
        memories.append(board.memory)
    slowest = min(memories, key=lambda each: each.bytes_per_cycle, default=Memory())
    megabytes = min(each.megabytes for each in memories or [slowest])
    return slowest.model_copy(update={"megabytes": megabytes})


def choose_shape(
    hardware: HardwareSettings, field_bits: int, boards: Sequence[Board], tiles: bool = True
) -> ArrayShape:
    """The strongest that fits. `tiles` allows them, for work that has convolutions."""
    budget = budget_of(hardware, boards)
    widest = max(2 * memory_of(boards).bytes_per_cycle, min(LANES) * field_bits // 8)
    shapes = [
        shape
        for shape in _fitting(field_bits, boards, tiles and field_bits == 8)
        if shape.word_bytes <= widest
    ]
    if not shapes:
        names = ", ".join(board.name for board in boards)
        raise NotOnArray(
            f"boards: not even the smallest array fits {names}. Choose a larger board."
        )
    least = min(shape.multipliers for shape in shapes)
    if budget < least:
        raise NotOnArray(
            f"hardware.multipliers: the smallest array has {least}, and {budget} are allowed. The "
            f"nearest setting that fits is hardware.multipliers: {least}."
        )
    allowed = [shape for shape in shapes if shape.multipliers <= budget]
    enough = _NEARLY * max(map(_strength, allowed))
    strong = (shape for shape in allowed if _strength(shape) >= enough)
    return max(strong, key=lambda shape: (shape.lanes, _strength(shape)))


def _strength(shape: ArrayShape) -> int:
    return shape.lanes * shape.filters * (_TILES_GAIN if shape.tiles else 1)


def budget_of(hardware: HardwareSettings, boards: Sequence[Board]) -> int:
    room = room_for_multipliers(boards)
    if hardware.multipliers is None:
        return room if hardware.images_per_second else min(DEFAULT_MULTIPLIERS, room)
    if hardware.multipliers == "max":
        if not boards:
            raise NotOnArray(
                "hardware.multipliers: max is all that the boards hold. List a board under boards."
            )
        return room
    for board in boards:
        if hardware.multipliers > board.capacity.dsp:
            raise NotOnArray(
                f"hardware.multipliers: {hardware.multipliers} does not fit {board.name}, which "
                f"has {board.capacity.dsp} DSPs. The nearest setting that fits is "
                f"hardware.multipliers: {room}."
            )
    return min(hardware.multipliers, room)


def _fitting(field_bits: int, boards: Sequence[Board], tiles: bool) -> Iterator[ArrayShape]:
    """Each grid with the roomiest memories that fit."""
    for lanes, groups, tiled in product(LANES, range(1, MOST_GROUPS + 1), {tiles, False}):
        for memories in (*_MEMORIES, _SMALLEST_MEMORIES):
            shape = ArrayShape(lanes, groups, field_bits, tiled, *memories)
            if all(fits(shape, board) for board in boards):
                yield shape
                break


def fits(shape: ArrayShape, board: Board) -> bool:
    used, room = resources(shape, FAMILIES[board.family]), available(board)
    # Block RAM that is nearly full makes the routes long.
    return (
        used.lut <= min(room.lut, easy_luts(board))
        and used.ff <= room.ff
        and used.bram <= 0.85 * room.bram
    )
