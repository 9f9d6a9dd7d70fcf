"""Really routes a small array for the ULX3S, and simulates that board with its SDRAM.

python -m benchmarks.sdram [FOLDER]
"""

from collections.abc import Iterator
from dataclasses import replace

from pytest import MonkeyPatch

from benchmarks.projects import print_table
from benchmarks.small_route import route
from tests.host.sdram import BOARD, CLOCK, IDENTITY, Ulx3s, assert_right, connect, example
from tests.networks import stack
from winoforge.array.logic import Logic
from winoforge.links.identity import read_identity
from winoforge.runtime.array.shape import ArrayShape
from winoforge.runtime.registers import CYCLES_LOW

BLOCK_RAM_BYTES = BOARD.capacity.bram * 18 * 1024 // 8
INPUTS, UNITS = 1024, 480  # of the dense layer
assert INPUTS * UNITS > BLOCK_RAM_BYTES


def runs(board: Ulx3s, shape: ArrayShape, identity: bytes) -> Iterator[list[str]]:
    """Each compares every score with the reference.

    The SDRAM starts with the dense layer's program, which the link would take over 80 million
    cycles to send. The other program goes through the link. Its first image waits for the
    program's check, so the second is counted.
    """
    bits = shape.field_bits
    dense = stack((1, 1, INPUTS), ("dense", "dense", {"filters": UNITS}), bits=bits)
    for name, layers in (("Two convolutions", None), (f"Dense, {INPUTS} to {UNITS}", dense)):
        given = example(shape, layers, images=1 if layers else 2, identity=identity)
        board.plug_in(MonkeyPatch().setattr, given.program.stored if layers else b"")
        network = connect(given)
        assert_right(network, given)
        counted = network._device._connection.bus.read(CYCLES_LOW.offset)
        planned = given.hardware.seconds_per_image * CLOCK.mhz * 1e6
        figures = bits, len(given.program.stored), counted, planned
        yield [name, *(f"{figure:,.0f}" for figure in figures)]


def main() -> None:
    project = route(__doc__, "ulx3s", {"architecture": "array", "multipliers": 20})
    build = project / "build"
    shape = Logic.load(build / "array.json").shape
    wide = replace(shape, field_bits=16, tiles=False)
    header = ["Network", "Bits", "Program, bytes", "Cycles, counted", "Cycles, planned"]
    narrow_runs = runs(Ulx3s(build), shape, read_identity(build / "identity.mem"))
    wide_runs = runs(Ulx3s.of_shape(project / "wide", wide), wide, IDENTITY)
    print_table(header, [*narrow_runs, *wide_runs])


if __name__ == "__main__":
    main()
