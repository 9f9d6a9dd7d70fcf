"""Finds ROMs in block RAMs of 2,048 words of 9 bits, and replaces their contents.

Yosys may cut a ROM across blocks of any port width, but a page of one of its bit columns stays
together, so each is searched for by the placeholder's content.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import NDArray

from winoforge.errors import WinoforgeError
from winoforge.families.roms import PAGE, Bits, Rom

BLOCK_BITS = 2048 * 9
Blocks = Mapping[str, Bits]  # each block's bits, by its name in the routed design


def _lanes() -> NDArray[np.intp]:
    """Each way for a page of one column to lie in a block, as PAGE positions among its bits."""
    every = np.arange(BLOCK_BITS)
    no_parity = every[every % 9 < 8]  # the narrow ports cannot reach a word's ninth bit
    ports = [(every, width) for width in (9, 18, 36)] + [(no_parity, width) for width in (1, 2, 4)]
    pages = [bits.reshape(-1, PAGE, width).transpose(0, 2, 1) for bits, width in ports]
    return np.concatenate([page.reshape(-1, PAGE) for page in pages])


_LANES = _lanes()


class Columns:
    """Where every bit of every ROM is, learnt from blocks that hold the placeholders."""

    def __init__(self, blocks: Blocks, roms: Iterable[Rom]) -> None:
        found: dict[bytes, list[tuple[str, int]]] = defaultdict(list)
        for block, bits in blocks.items():
            for lane, content in enumerate(np.packbits(bits[_LANES], axis=1)):
                found[content.tobytes()].append((block, lane))

        self._places: dict[Rom, list[tuple[str, int]]] = {}
        for rom in roms:
            places = [found[np.packbits(part).tobytes()] for part in _columns(rom.placeholder())]
            for number, matches in enumerate(places):
                if len(matches) != 1:
                    page, bit = divmod(number, rom.width)
                    raise WinoforgeError(
                        f"{rom.file}: bit {bit} of the words from {page * PAGE} is in "
                        f"{len(matches)} block RAMs, not in one, so its values cannot be put in. "
                        "Yosys has built this ROM in another way; use Yosys 0.69."
                    )
            self._places[rom] = [matches[0] for matches in places]

    def write(self, blocks: Blocks, contents: Mapping[Rom, Bits]) -> None:
        for rom, places in self._places.items():
            for (block, lane), column in zip(places, _columns(contents[rom]), strict=True):
                blocks[block][_LANES[lane]] = column

    def read(self, blocks: Blocks) -> dict[Rom, Bits]:
        """A block that is left out holds zeros."""
        empty, contents = np.zeros(BLOCK_BITS, np.uint8), {}
        for rom, places in self._places.items():
            columns = np.array([blocks.get(block, empty)[_LANES[lane]] for block, lane in places])
            pages = columns.reshape(rom.pages, rom.width, PAGE).transpose(0, 2, 1)
            contents[rom] = pages.reshape(-1, rom.width)
        return contents


def _columns(bits: Bits) -> Bits:
    return bits.reshape(-1, PAGE, bits.shape[1]).transpose(0, 2, 1).reshape(-1, PAGE)
