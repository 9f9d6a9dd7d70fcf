"""The block RAMs of a routed GW2A design, and of its bitstream.

nextpnr's netlist gives each block 64 parameters of 32 words, the highest bit first. A word has 9
bits, or 8 in a block with narrow ports.
"""

import json
import re
from collections.abc import Iterable, Mapping
from importlib import resources
from typing import Any

import numpy as np

from winoforge.families.apicula import DEVICE
from winoforge.families.rom_search import BLOCK_BITS, Blocks, Columns
from winoforge.families.roms import Bits, Rom

_PARAMETERS = [f"INIT_RAM_{number:02X}" for number in range(64)]
_FRAMES = 256  # of the bitstream, for each row of block RAMs
_FRAME_TAIL = 64  # bits of checksum and filling


class RomMap:
    def __init__(self, routed: str, roms: Iterable[Rom]) -> None:
        self._design = json.loads(routed)
        (top,) = self._design["modules"].values()
        self._cells = {
            name: cell
            for name, cell in top["cells"].items()
            if _PARAMETERS[0] in cell["parameters"]
        }
        self._columns = Columns(self._blocks(), roms)

    def patched(self, contents: Mapping[Rom, Bits]) -> str:
        blocks = self._blocks()
        self._columns.write(blocks, contents)
        for name, bits in blocks.items():
            parameters = self._cells[name]["parameters"]
            words = bits.reshape(64, 32, 9)[..., : len(parameters[_PARAMETERS[0]]) // 32]
            for parameter, row in zip(_PARAMETERS, words, strict=True):
                parameters[parameter] = (row.ravel()[::-1] + ord("0")).tobytes().decode()
        return json.dumps(self._design)

    def read(self, configuration: str) -> dict[Rom, Bits]:
        """From the bitstream itself: a line of 0 and 1 a frame, the block RAMs' frames last."""
        from apycula.chipdb import load_chipdb

        chip = load_chipdb(str(resources.files("apycula") / f"{DEVICE}.msgpack.xz"))
        lines = [line for line in configuration.split() if len(line) >= chip.width + _FRAME_TAIL]
        frames = np.array([_bits(line[:-_FRAME_TAIL]) for line in lines[chip.height :]])

        # A frame holds every bit of four words of 18, which lie 256 words apart.
        word, bit = np.divmod(np.arange(BLOCK_BITS), 18)
        frame = _FRAMES - 1 - (64 * np.array([0, 2, 1, 3])[word % 4] + word // 4 % 64)
        places = chip.rev_logicinfo("BSRAM_INIT")
        place = np.array([places[line][0] - 1 for line in range(72)])[4 * bit + word // 256]
        blocks = {}
        for name, cell in self._cells.items():
            column, row = map(int, re.findall(r"\d+", cell["attributes"]["NEXTPNR_BEL"])[:2])
            first = _FRAMES * sorted(chip.simplio_rows).index(row)
            left = sum(chip[0, each].width for each in range(column))
            blocks[name] = frames[first + frame, left + place]
        return self._columns.read(blocks)

    def _blocks(self) -> Blocks:
        return {name: _block(cell["parameters"]) for name, cell in self._cells.items()}


def _block(parameters: Mapping[str, Any]) -> Bits:
    words = np.array([_bits(parameters[name]) for name in _PARAMETERS]).reshape(2048, -1)
    return np.pad(words, ((0, 0), (0, 9 - words.shape[1]))).ravel()


def _bits(text: str) -> Bits:
    """The lowest first."""
    return np.asarray(np.frombuffer(text.encode(), np.uint8)[::-1] == ord("1"), np.uint8)
