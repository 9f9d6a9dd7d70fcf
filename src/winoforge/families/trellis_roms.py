"""The block RAMs of a routed ECP5 design.

Project Trellis's text configuration gives each as `.bram_init <number>` and 2,048 words of 9 bits.
"""

import re
from collections.abc import Iterable, Mapping

import numpy as np

from winoforge.families.rom_search import Blocks, Columns
from winoforge.families.roms import Bits, Rom

_BLOCK = re.compile(r"^\.bram_init (\d+)\n((?:[0-9a-f ]+\n){256})", re.MULTILINE)


class RomMap:
    def __init__(self, routed: str, roms: Iterable[Rom]) -> None:
        self._routed = routed
        self._columns = Columns(_blocks(routed), roms)

    def patched(self, contents: Mapping[Rom, Bits]) -> str:
        blocks = _blocks(self._routed)
        self._columns.write(blocks, contents)
        return _BLOCK.sub(lambda old: _block_text(old[1], blocks[old[1]]), self._routed)

    def read(self, configuration: str) -> dict[Rom, Bits]:
        """The ROMs of any configuration with this one's placement."""
        return self._columns.read(_blocks(configuration))


def _blocks(configuration: str) -> Blocks:
    blocks = {}
    for number, text in _BLOCK.findall(configuration):
        words = np.array([int(word, 16) for word in text.split()])
        blocks[number] = (words[:, None] >> np.arange(9) & 1).astype(np.uint8).ravel()
    return blocks


def _block_text(number: str, bits: Bits) -> str:
    rows = (bits.reshape(256, 8, 9) @ (1 << np.arange(9))).tolist()
    lines = "".join(" ".join(f"{word:03x}" for word in row) + "\n" for row in rows)
    return f".bram_init {number}\n{lines}"
