"""ROM contents as bits, and the random placeholders that stand in for them until the end."""

import hashlib
import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from winoforge.errors import WinoforgeError

PAGE = 512  # words: the depth of the widest block RAM, so no ROM is cut into shorter pieces
Bits = NDArray[np.uint8]  # [address, bit], the least significant bit first


class Rom(NamedTuple):
    file: str
    width: int
    depth: int

    @property
    def pages(self) -> int:
        return -(-self.depth // PAGE)

    def placeholder(self) -> Bits:
        """Every bit column of every page is a 512-bit random number, by which it can be found."""
        noise = hashlib.shake_256(self.file.encode()).digest(self.pages * PAGE * self.width // 8)
        return np.unpackbits(np.frombuffer(noise, np.uint8)).reshape(-1, self.width)

    def read(self, path: Path) -> Bits:
        """A file of one hex word a line, filled up to whole pages with zeros."""
        words = [int(word, 16) for word in path.read_text().split()]
        if len(words) != self.depth or max(words).bit_length() > self.width:
            raise WinoforgeError(
                f"{path}: does not hold the {self.depth} words of {self.width} bits that the "
                "routed design has room for. Run doit to make both again."
            )
        size = -(-self.width // 8)
        packed = b"".join(word.to_bytes(size, "little") for word in words)
        rows = np.frombuffer(packed.ljust(self.pages * PAGE * size, b"\0"), np.uint8)
        return np.unpackbits(rows.reshape(-1, size), axis=1, count=self.width, bitorder="little")

    def write(self, path: Path, bits: Bits) -> None:
        rows = np.packbits(bits, axis=1, bitorder="little")
        digits = -(-self.width // 4)
        words = (int.from_bytes(row.tobytes(), "little") for row in rows)
        path.write_text("".join(f"{word:0{digits}x}\n" for word in words))


def listed_roms(folder: Path) -> list[Rom]:
    """Those whose contents are put in after routing. Sources that have none need no list."""
    listed = folder / "roms.json"
    entries = json.loads(listed.read_text()) if listed.exists() else []
    return [Rom(entry["file"], entry["width"], entry["depth"]) for entry in entries]


def list_roms(folder: Path, roms: list[Rom]) -> None:
    (folder / "roms.json").write_text(json.dumps([rom._asdict() for rom in roms], indent=2) + "\n")
