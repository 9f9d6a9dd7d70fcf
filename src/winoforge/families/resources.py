"""What a chip has, and what a design asks of it."""

from collections.abc import Iterable
from dataclasses import dataclass

from winoforge.frozen import Frozen

DEEPEST_IN_LOGIC = 64  # words; wf_ram and wf_rom put anything deeper into block RAM


class Resources(Frozen):
    dsp: int = 0
    lut: int = 0
    ff: int = 0
    bram: float = 0  # in the family's own blocks, of `Family.block_kbit`


@dataclass(frozen=True, slots=True)
class Memory:
    purpose: str
    width: int
    depth: int
    copies: int = 1
    read_only: bool = False


def total(parts: Iterable[Resources]) -> Resources:
    listed = list(parts)
    return Resources(
        **{name: sum(getattr(part, name) for part in listed) for name in Resources.model_fields}
    )
