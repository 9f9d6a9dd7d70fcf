"""Really routes a small array for the ULX3S, and simulates that board with its SDRAM.

python -m benchmarks.sdram [FOLDER]
"""

import argparse
import json
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from pytest import MonkeyPatch

from benchmarks.gowin import write_model
from benchmarks.projects import init_project, measure, print_table
from tests.host.sdram import BOARD, CLOCK, IDENTITY, Ulx3s, assert_right, connect, example
from tests.networks import stack
from winoforge.array.logic import Logic
from winoforge.links.identity import read_identity
from winoforge.runtime.array.shape import ArrayShape
from winoforge.runtime.registers import CYCLES_LOW

PROJECT = """
dataset: {source: data.npz}
model: model.onnx
quantize: {bits: 8, max_accuracy_drop: 1}
hardware: {architecture: array, multipliers: 20}
boards: [ulx3s]
"""
BLOCK_RAM_BYTES = BOARD.capacity.bram * 18 * 1024 // 8
INPUTS, UNITS = 1024, 480  # of the dense layer
assert INPUTS * UNITS > BLOCK_RAM_BYTES


def builds(project: Path) -> Iterator[list[str]]:
    (project / "project.yaml").write_text(PROJECT)
    pixels = np.random.default_rng(0).integers(0, 256, (80, 8, 8, 1), "u1")
    np.savez(project / "data.npz", x=pixels, y=np.arange(80) % 4)
    for seed, name in enumerate(("From nothing", "New weights")):
        write_model(project, seed)
        seconds, _ = measure(project, "bitstream:ulx3s")
        result = json.loads((project / "build/ulx3s/bitstream.json").read_text())
        figures = (result[key] for key in ("dsp", "lut", "bram", "clock_mhz", "fmax_mhz"))
        yield [name, f"{seconds:.0f}", *(f"{figure:,g}" for figure in figures)]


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
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", help="a new folder, to keep the project in")
    folder = parser.parse_args().folder
    if folder and folder.exists():
        parser.error(f"{folder} exists, so its build would not be cold")
    with tempfile.TemporaryDirectory() as temporary:
        project = init_project((folder or Path(temporary, "project")).absolute())
        header = ["Build", "Seconds", "DSPs", "LUTs", "Block RAMs", "Clock, MHz", "fmax, MHz"]
        print_table(header, builds(project))

        build = project / "build"
        shape = Logic.load(build / "array.json").shape
        wide = replace(shape, field_bits=16, tiles=False)
        header = ["Network", "Bits", "Program, bytes", "Cycles, counted", "Cycles, planned"]
        narrow_runs = runs(Ulx3s(build), shape, read_identity(build / "identity.mem"))
        wide_runs = runs(Ulx3s.of_shape(project / "wide", wide), wide, IDENTITY)
        print_table(header, [*narrow_runs, *wide_runs])


if __name__ == "__main__":
    main()
