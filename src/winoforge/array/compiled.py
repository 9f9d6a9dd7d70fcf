"""`build/program.npz`: a network as the array runs it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from winoforge.config.memory import Memory
from winoforge.frozen import Frozen
from winoforge.ir.bundle import Arrays, load_bundle, save_bundle
from winoforge.runtime.array.instructions import Space
from winoforge.runtime.array.program import Program
from winoforge.runtime.array.shape import ArrayShape

VERSION = 1
_KIND = "program for the array"


class Section(Frozen):
    """The instructions of one stage."""

    layers: tuple[str, ...]  # the one that it is counted under, then those fused into it
    method: str
    space: Space | None  # that its result is written to
    instructions: int  # up to its end
    stored: int  # drains that write, up to its end


class _Header(Frozen):
    shape: ArrayShape
    sizes: tuple[int, int, int, int]  # the rest of `Program`
    memory: Memory
    sections: tuple[Section, ...]


@dataclass(frozen=True)
class Compiled:
    program: Program
    picks: NDArray[np.int32]  # see `picked`
    memory: Memory  # that it was laid out for
    sections: tuple[Section, ...]

    def save(self, path: Path) -> None:
        program = self.program
        sizes = program.length, program.scratch_words, program.image_words, program.result_words
        header = _Header(
            shape=program.shape, sizes=sizes, memory=self.memory, sections=self.sections
        )
        arrays: Arrays = {"stored": np.frombuffer(program.stored, np.uint8), "picks": self.picks}
        save_bundle(path, _KIND, VERSION, header, {"program": arrays})

    @classmethod
    def load(cls, path: Path) -> "Compiled":
        header, groups = load_bundle(path, _KIND, VERSION, _Header)
        arrays = groups["program"]
        program = Program(header.shape, arrays["stored"].tobytes(), *header.sizes)
        return cls(program, arrays["picks"], header.memory, header.sections)
