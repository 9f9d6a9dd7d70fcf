"""`build/program.npz`: a network as the array runs it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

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

Limit = Literal["multipliers", "memory", "write-back"]


class Section(Frozen):
    """The instructions of one stage."""

    layers: tuple[str, ...]  # the one that it is counted under, then those fused into it
    method: str
    space: Space | None  # that its result is written to
    instructions: int  # up to its end
    stored: int  # drains that write, up to its end


class LayerWork(Frozen):
    """One image's. A layer that is fused, or only describes a map anew, has no work of its own."""

    name: str
    id: str
    op: str
    algorithm: str  # tiles, pairs or diagonal; or fused, or view
    fused_into: str | None = None
    macs: int
    multipliers: int = 0
    cycles: int = 0
    busy: int = 0  # cycles in which the multipliers took values or weights
    bytes_read: int = 0  # from memory
    bytes_written: int = 0
    limit: Limit | None = None  # what held it up


class _Header(Frozen):
    shape: ArrayShape
    sizes: tuple[int, int, int, int]  # the rest of `Program`
    memory: Memory
    sections: tuple[Section, ...]
    layers: tuple[LayerWork, ...]
    cycles: int
    network: str


@dataclass(frozen=True)
class Compiled:
    program: Program
    picks: NDArray[np.int32]  # see `picked`
    memory: Memory  # that it was laid out for
    sections: tuple[Section, ...]
    layers: tuple[LayerWork, ...]  # without their cycles and bytes
    cycles: int = 0  # on the emulator, once it has been timed
    network: str = ""  # the SHA-256 of the quantized.npz that it was made from

    def save(self, path: Path) -> None:
        program = self.program
        sizes = program.length, program.scratch_words, program.image_words, program.result_words
        own = {name: getattr(self, name) for name in _Header.model_fields if hasattr(self, name)}
        header = _Header(shape=program.shape, sizes=sizes, **own)
        arrays: Arrays = {"stored": np.frombuffer(program.stored, np.uint8), "picks": self.picks}
        save_bundle(path, _KIND, VERSION, header, {"program": arrays})

    @classmethod
    def load(cls, path: Path) -> "Compiled":
        header, groups = load_bundle(path, _KIND, VERSION, _Header)
        arrays, own = groups["program"], dict(header)
        program = Program(own.pop("shape"), arrays["stored"].tobytes(), *own.pop("sizes"))
        return cls(program, arrays["picks"], **own)
