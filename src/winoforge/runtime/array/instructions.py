"""The instructions. rtl_src/array/wf_array_pkg.sv has the same fields, in the same order.

Three units work side by side, each through its own instructions in order. One reads memory, one
multiplies, and one drains the sums. An instruction starts once four counters have reached its
`Waits`. It is 512 bits with its first field at the top, and is stored lowest byte first.
"""

# ruff: noqa: RUF009  (`_bits` only makes a field)

from __future__ import annotations

from dataclasses import dataclass, field, fields
from enum import IntEnum
from typing import Any, NamedTuple, Union

from winoforge.runtime.array.shape import INSTRUCTION_BYTES

COUNTER_BITS = 24
PASS_BITS = 21  # of each field of a pass's walk
DRAIN_BITS = 12  # and of a drain's


class Space(IntEnum):
    DATA = 0  # what follows the instructions: constants, and then room for maps
    IMAGE = 1
    RESULT = 2
    CHIP = 3  # the map RAM


class Target(IntEnum):
    MAP = 0
    WEIGHTS = 1  # the FIFO that passes take their weights from
    PARAMETERS = 2  # the FIFO that drains take biases, shifts and tables from


class Mode(IntEnum):
    """How a pass takes its weights. Each word holds one weight for every lane."""

    DIRECT = 0  # for each tap, a word for each filter
    DIAGONAL = 1  # for each tap, one word; filter i takes only lane i
    TILES = 2  # for each plane and filter, the nine taps of a 3x3 kernel, row by row
    SIDE = 3  # none: the words that it reads are kept beside the sums, for a drain to join


class Join(IntEnum):
    NONE = 0
    ADD = 1
    MULTIPLY = 2


class Reduce(IntEnum):
    """What a drain makes of each window."""

    MAX = 0
    MEAN = 1
    RAW = 2  # nothing: step i of the window writes field i of the sum
    CURVE = 3  # its one cell goes through a table with interpolation, one lane after another


class Part(IntEnum):
    """A drain's values have 16 bits. An array with fields of 8 can write them a byte at a time."""

    WHOLE = 0
    LOW = 1  # less 128, so that the value is 256 * high + low + 128 with both bytes signed
    HIGH = 2


class Waits(NamedTuple):
    loaded: int = 0  # reads whose last word has arrived
    passed: int = 0  # passes whose last sum is written
    drained: int = 0  # drains that have left their bank
    stored: int = 0  # drains, other than those that hold, whose last word is in its memory


class Walk(NamedTuple):
    """Five nested loops, the outermost first, over an address and a position (y, x).

    Lane i of a step is inside the map if 0 <= y < height and 0 <= x + i < width, and is padding
    otherwise. A pass counts addresses and x in values, so it can read at any alignment. A drain
    counts them in pixels, and judges all lanes as lane 0.
    """

    address: int = 0
    planes: int = 1
    outer_rows: int = 1
    outer_columns: int = 1
    inner_rows: int = 1
    inner_columns: int = 1
    plane_step: int = 0
    outer_row_step: int = 0
    inner_row_step: int = 0
    outer_y_step: int = 0
    inner_y_step: int = 0
    outer_x_step: int = 0  # a step along a row moves both x and the address by as much
    inner_x_step: int = 0
    y: int = 0
    x: int = 0
    height: int = 1
    width: int = 1 << 10

    @property
    def counts(self) -> tuple[int, ...]:
        return self[1:6]

    @property
    def address_steps(self) -> tuple[int, ...]:
        rows = (self.outer_row_step, self.inner_row_step)
        return self.plane_step, rows[0], self.outer_x_step, rows[1], self.inner_x_step

    @property
    def y_steps(self) -> tuple[int, ...]:
        return 0, self.outer_y_step, 0, self.inner_y_step, 0

    @property
    def x_steps(self) -> tuple[int, ...]:
        return 0, 0, self.outer_x_step, 0, self.inner_x_step


def _bits(count: int, default: Any = 0, signed: bool = False) -> Any:
    return field(default=default, metadata={"bits": count, "signed": signed})


@dataclass(frozen=True)
class Read:
    target: Target = _bits(2)
    space: Space = _bits(2)
    address: int = _bits(28)
    words: int = _bits(24)
    to: int = _bits(16)  # in the map RAM


@dataclass(frozen=True)
class Pass:
    """Adds products to a bank of sums, a row for each pixel and a column for each filter.

    The walk's inner loops are the pixels, and its others the taps. For tiles, the outer loops are
    the tiles and the inner ones their 4x6 inputs; the bank then has four pixels for each tile of a
    row. A block is what one loading of weights serves: a tap, or for tiles a plane.
    """

    walk: Walk = _bits(PASS_BITS, Walk())
    mode: Mode = _bits(2)
    last_group: int = _bits(3)  # the filters up to its end get weights; or the side's own group
    bank: int = _bits(1)
    first: bool = _bits(1)  # the sums start from zero
    pad: int = _bits(16, signed=True)
    blocks: int = _bits(21)
    raises: bool = _bits(1)  # with fields of 8 bits: the sums so far are first multiplied by 256


@dataclass(frozen=True)
class Setup:
    """What the drains that follow do to each sum, in this order:

    if MULTIPLY:  v = (v - first_zero) * (((side - side_zero) * gain) >> gain_shift)
    v = clip((v + bias) >> shift, low, high)
    v = clip(v + (side if ADD) + offset, join_low, join_high)
    if use_table:  v = table[v & 255]
    the largest v of the window, with `pad` outside the map; or, clipped to the last limits,
        MEAN:   ((sum << fraction) + count // 2) // count + last_offset
        CURVE:  base[i] + ((slope[i] * f + 2**fraction // 2) >> fraction)
                where i, f = divmod(v + last_offset, 2**fraction)
    """

    parameters: bool = _bits(1)  # each drain takes a word for each field of the bias, then shifts
    join: Join = _bits(2)
    # It takes this many words: 256 with an entry for each lane, or for CURVE a word for each base
    # and then one for its slope, each in the lowest bits.
    table_words: int = _bits(14)
    use_table: bool = _bits(1)
    reduce: Reduce = _bits(2)
    count_padding: bool = _bits(1)
    fraction: int = _bits(3)
    gain_shift: int = _bits(4)
    gain: int = _bits(17, signed=True)
    first_zero: int = _bits(16, signed=True)
    side_zero: int = _bits(16, signed=True)
    low: int = _bits(16, signed=True)
    high: int = _bits(16, signed=True)
    offset: int = _bits(18, signed=True)
    join_low: int = _bits(16, signed=True)
    join_high: int = _bits(16, signed=True)
    pad: int = _bits(16, signed=True)
    last_offset: int = _bits(25, signed=True)
    last_low: int = _bits(16, signed=True)
    last_high: int = _bits(16, signed=True)


@dataclass(frozen=True)
class Drain:
    """Writes one group of a bank's sums. The walk's inner loops are a window, its outer the map."""

    walk: Walk = _bits(DRAIN_BITS, Walk())
    bank: int = _bits(1)
    group: int = _bits(3)
    resume: bool = _bits(1)  # its one window goes on from the drain before
    hold: bool = _bits(1)  # and goes on in the next, so that this one writes nothing
    space: Space = _bits(2)
    address: int = _bits(28)
    column_step: int = _bits(24, 1)  # from each word that it writes to the next
    row_step: int = _bits(24)
    part: Part = _bits(2)


@dataclass(frozen=True)
class End:
    pass


Operation = Union[End, Read, Pass, Setup, Drain]  # noqa: UP007
_KINDS: tuple[type[Operation], ...] = (End, Read, Pass, Setup, Drain)
_KIND_BITS = 3
_ADDRESSES = ("address", "plane_step", "outer_row_step", "inner_row_step")  # of a walk; they wrap
_LAYOUTS = {
    kind: [(each.name, each.metadata["bits"], each.metadata["signed"]) for each in fields(kind)]
    for kind in _KINDS
}


class Instruction(NamedTuple):
    operation: Operation
    waits: Waits


def encode(instruction: Instruction) -> bytes:
    operation = instruction.operation
    parts = [("kind", _KINDS.index(type(operation)), _KIND_BITS, False)]
    parts += [("waits", count, COUNTER_BITS, False) for count in instruction.waits]
    for name, bits, signed in _LAYOUTS[type(operation)]:
        value = getattr(operation, name)
        if isinstance(value, Walk):
            half = 1 << (bits - 1)
            wrapped = {key: (getattr(value, key) + half) % (2 * half) - half for key in _ADDRESSES}
            steps = value._replace(**wrapped)._asdict()
            parts += [(key, each, bits, True) for key, each in steps.items()]
        else:
            parts.append((name, value, bits, signed))
    packed, left = 0, 8 * INSTRUCTION_BYTES
    for name, value, bits, signed in parts:
        if (int(value) + (signed << (bits - 1))) >> bits:
            raise OverflowError(f"{name} is {value:,}, which is more than {bits} bits hold")
        left -= bits
        packed |= (int(value) & ((1 << bits) - 1)) << left
    return packed.to_bytes(INSTRUCTION_BYTES, "little")


def decode(stored: bytes) -> Instruction:
    packed, left = int.from_bytes(stored, "little"), 8 * INSTRUCTION_BYTES

    def take(bits: int, signed: bool = False) -> int:
        nonlocal left
        left -= bits
        value = (packed >> left) & ((1 << bits) - 1)
        return value - ((value >> (bits - 1) << bits) if signed else 0)

    kind = _KINDS[take(_KIND_BITS)]
    waits = Waits(*(take(COUNTER_BITS) for _ in Waits._fields))
    values: dict[str, Any] = {
        name: Walk(*(take(bits, True) for _ in Walk._fields))
        if name == "walk"
        else take(bits, signed)
        for name, bits, signed in _LAYOUTS[kind]
    }
    return Instruction(kind(**values), waits)
