"""Runs a program on the array's RTL, as Verilator compiled it."""

import json
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from winoforge.config.memory import Memory
from winoforge.ir.integer import Integers
from winoforge.runner.tools import Tool
from winoforge.runtime.array.program import Program


@dataclass(frozen=True)
class Run:
    results: NDArray[np.int16]  # [image][value of the result's words]
    cycles: list[int]  # of each image, from `start` until `busy` falls
    # For each drain of the last image, the totals at the time when it was stored:
    stored: list[int]  # cycles
    multiplied: list[int]  # cycles in which the multipliers took values or weights
    moved: list[int]  # words to and from memory


def simulate(
    simulator: Path, program: Program, images: Integers, memory: Memory, stalls: bool = False
) -> Run:
    """`images` is [image][value]."""
    shape = program.shape
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in ("program", "images", "results")]
        files[0].write_bytes(program.stored)
        program.image_bytes(images).tofile(files[1])
        sizes = (program.scratch_words, program.image_words, program.result_words)
        model = (memory.word_cycles(shape.word_bytes), memory.latency, int(memory.duplex))
        arguments = [*files, program.instruction_words, *sizes, *model, int(stalls)]
        tool = Tool("simulator", (str(simulator.absolute()),))
        printed = tool.run(list(map(str, arguments)), Path(folder))
        results = np.fromfile(files[2], shape.dtype).astype(np.int16)
    shaped = results.reshape(len(images), program.result_words * shape.lanes)
    return Run(shaped, **json.loads(printed.splitlines()[-1]))
