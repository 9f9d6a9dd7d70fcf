"""Finds ROMs in the block RAMs of a routed ECP5 design, and replaces their contents.

Project Trellis's text configuration gives each block RAM as `.bram_init <number>` and 2,048 words
of 9 bits. Yosys may cut a ROM across blocks of any port width, but a page of one of its bit
columns stays together, so each is searched for by the placeholder's content.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import NDArray

from winoforge.errors import WinoforgeError
from winoforge.families.roms import PAGE, Bits, Rom

_BLOCK = re.compile(r"^\.bram_init (\d+)\n((?:[0-9a-f ]+\n){256})", re.MULTILINE)
_BLOCK_BITS = 2048 * 9


def _lanes() -> NDArray[np.intp]:
    """Each way for a page of one column to lie in a block, as PAGE positions among its bits."""
    every = np.arange(_BLOCK_BITS)
    no_parity = every[every % 9 < 8]  # the narrow ports cannot reach a word's ninth bit
    ports = [(every, width) for width in (9, 18, 36)] + [(no_parity, width) for width in (1, 2, 4)]
    pages = [bits.reshape(-1, PAGE, width).transpose(0, 2, 1) for bits, width in ports]
    return np.concatenate([page.reshape(-1, PAGE) for page in pages])


_LANES = _lanes()


class RomMap:
    """Where every bit of every ROM is, learnt from a configuration that holds the placeholders."""

    def __init__(self, routed: str, roms: Iterable[Rom]) -> None:
        self._routed = routed
        found: dict[bytes, list[tuple[int, int]]] = defaultdict(list)
        for block, bits in _blocks(routed).items():
            for lane, content in enumerate(np.packbits(bits[_LANES], axis=1)):
                found[content.tobytes()].append((block, lane))

        self._places: dict[Rom, list[tuple[int, int]]] = {}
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

    def patched(self, contents: Mapping[Rom, Bits]) -> str:
        blocks = _blocks(self._routed)
        for rom, places in self._places.items():
            for (block, lane), column in zip(places, _columns(contents[rom]), strict=True):
                blocks[block][_LANES[lane]] = column
        return _BLOCK.sub(lambda old: _block_text(int(old[1]), blocks[int(old[1])]), self._routed)

    def read(self, configuration: str) -> dict[Rom, Bits]:
        """The ROMs of any configuration with this one's placement."""
        blocks = defaultdict(lambda: np.zeros(_BLOCK_BITS, np.uint8), _blocks(configuration))
        contents = {}
        for rom, places in self._places.items():
            columns = np.array([blocks[block][_LANES[lane]] for block, lane in places])
            pages = columns.reshape(rom.pages, rom.width, PAGE).transpose(0, 2, 1)
            contents[rom] = pages.reshape(-1, rom.width)
        return contents


def _columns(bits: Bits) -> Bits:
    return bits.reshape(-1, PAGE, bits.shape[1]).transpose(0, 2, 1).reshape(-1, PAGE)


def _blocks(configuration: str) -> dict[int, Bits]:
    blocks = {}
    for number, text in _BLOCK.findall(configuration):
        words = np.array([int(word, 16) for word in text.split()])
        blocks[int(number)] = (words[:, None] >> np.arange(9) & 1).astype(np.uint8).ravel()
    return blocks


def _block_text(number: int, bits: Bits) -> str:
    rows = (bits.reshape(256, 8, 9) @ (1 << np.arange(9))).tolist()
    lines = "".join(" ".join(f"{word:03x}" for word in row) + "\n" for row in rows)
    return f".bram_init {number}\n{lines}"
