"""What the AXI shell costs on `alexnet_s`, counted by Verilator with a slow memory.

    python -m benchmarks.shell FOLDER

FOLDER may be that of `benchmarks.throughput`, whose projects are then used again.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.projects import print_table
from benchmarks.throughput import CORES, build, simulated
from tests.host.simulated import MEMORY_ADDRESS, Card, compile_card
from winoforge.links.shell import Shell
from winoforge.runtime import registers

CASES = ("alexnet_s-16", "alexnet_s-8", "alexnet_s-600")
LATENCY = 100  # cycles, of every read and every write response
IMAGES = 6


def row(folder: Path, name: str) -> list[str]:
    for task in ("sim", "regmap", "identity"):
        built = build(folder, name, CORES[name], task)
    plan, core = simulated(built)
    shell = Shell.of(plan.pipeline)
    with np.load(built / "vectors.npz") as vectors:
        images, expected = vectors["inputs"][:IMAGES], vectors["expected"][:IMAGES]
    with tempfile.TemporaryDirectory() as scratch:
        roms = shutil.copytree(built / "rtl", Path(scratch, "roms"))
        shutil.copy(built / "identity.mem", roms)
        library = compile_card(Path(scratch, "card"), built, shell, optimise="-O1")
        card = Card(library, roms, LATENCY)

    data = np.frombuffer(shell.image.pack(images), np.uint8)
    results = MEMORY_ADDRESS + len(data)
    card.at(MEMORY_ADDRESS, len(data))[:] = data
    card.write(registers.IMAGE_ADDRESS_LOW.offset, MEMORY_ADDRESS)
    card.write(registers.RESULT_ADDRESS_LOW.offset, results)
    card.write(registers.BATCH_SIZE.offset, IMAGES)
    card.write(registers.CONTROL.offset, registers.CONTROL.mask("ap_start"))
    alone = core.latency_cycles + (IMAGES - 1) * core.cycles_per_image
    card.run(alone + alone // 4)
    assert card.read(registers.CONTROL.offset) & registers.CONTROL.mask("ap_done")
    scores = shell.scores.unpack(card.at(results, IMAGES * shell.scores.stride).tobytes())
    np.testing.assert_array_equal(scores, expected)
    cycles = card.read(registers.CYCLES_LOW.offset)
    return [name, f"{alone:,}", f"{cycles:,}", f"{cycles / alone - 1:.2%}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder.absolute()
    header = ["Case", f"Cycles for {IMAGES} images, core alone", "With the shell", "Cost"]
    print_table(header, [row(folder, name) for name in CASES])


if __name__ == "__main__":
    main()
