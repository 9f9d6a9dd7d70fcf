"""Decodes image files on all cores, and no file twice."""

import hashlib
import io
import multiprocessing
import os
import signal
import struct
import threading
import zlib
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from inspect import getfile
from pathlib import Path

import numpy as np
import PIL

from winoforge.data.preprocess import Preprocessing, UnreadableImage
from winoforge.runtime import arrangement, deep_files, pictures
from winoforge.runtime import preprocess as fitting
from winoforge.runtime.pictures import Depth, Picture

_BATCH = 64
_WORTH_A_POOL = 2_000  # images: fewer are done before the processes have started
_MAX_FILE_BYTES = 8 * pictures.MAX_PIXELS + (1 << 20)  # four uncompressed 16-bit channels
_CODE = (arrangement, deep_files, fitting, pictures)
_DEPTH = struct.Struct("<HB")  # white, or 0 for none, and the bits used; the pixels follow


@dataclass(frozen=True)
class Decoded:
    picture: Picture | None = None
    problem: str = ""  # why there is none
    reused: bool = False


class Decoder:
    """Keeps each result under the hash of the file's content, of the shape and of the code."""

    def __init__(self, preprocessing: Preprocessing, cache: Path) -> None:
        self._preprocessing = preprocessing
        recipe = repr((preprocessing.arrangement, PIL.__version__)).encode()
        code = b"".join(Path(file).read_bytes() for file in (__file__, *map(getfile, _CODE)))
        self._recipe = hashlib.sha256(recipe + code).digest()
        self._cache = cache

    def batches(self, folder: Path, names: Sequence[str], workers: int) -> Iterator[list[Decoded]]:
        """In order, and never more than a few batches ahead of the caller."""
        batches = [names[start : start + _BATCH] for start in range(0, len(names), _BATCH)]
        if workers == 1 or len(names) < _WORTH_A_POOL:
            yield from (self._batch(folder, batch) for batch in batches)
            return
        context = multiprocessing.get_context("spawn")
        with ProcessPoolExecutor(workers, context, _follow_parent) as pool:
            pending: deque[Future[list[Decoded]]] = deque()
            for batch in batches:
                pending.append(pool.submit(self._batch, folder, batch))
                if len(pending) > 2 * workers:
                    yield pending.popleft().result()
            yield from (future.result() for future in pending)

    def _batch(self, folder: Path, names: Sequence[str]) -> list[Decoded]:
        return [self._image(folder / name) for name in names]

    def _image(self, path: Path) -> Decoded:
        try:
            if not path.is_file():
                return Decoded(problem="does not exist")
            if path.stat().st_size > _MAX_FILE_BYTES:
                return Decoded(problem=f"is over {_MAX_FILE_BYTES >> 20} MB, the limit")
            content = path.read_bytes()
        except OSError as error:
            return Decoded(problem=f"cannot be read ({error.strerror})")
        key = hashlib.sha256(self._recipe + content).hexdigest()
        entry = self._cache / key[:2] / key[2:]
        with suppress(OSError):
            stored = entry.read_bytes()
            if stored[:4] == _checksum(key, stored[4:]):
                return Decoded(self._unpacked(stored[4:]), reused=True)
        try:
            picture = self._preprocessing.load_picture(io.BytesIO(content))
        except UnreadableImage as error:
            return Decoded(problem=error.reason)
        pixels = (
            _DEPTH.pack(picture.depth.white or 0, picture.depth.bits) + picture.values.tobytes()
        )
        # An entry that is lost or torn fails its checksum, and only costs another decoding.
        with suppress(OSError):
            entry.parent.mkdir(exist_ok=True)
            entry.write_bytes(_checksum(key, pixels) + pixels)
        return Decoded(picture)

    def _unpacked(self, entry: bytes) -> Picture:
        white, bits = _DEPTH.unpack_from(entry)
        values = np.frombuffer(entry, "uint8" if white == 255 else "float32", offset=_DEPTH.size)
        return Picture(values.reshape(self._preprocessing.shape), Depth(white or None, bits))


def _checksum(key: str, pixels: bytes) -> bytes:
    return zlib.crc32(pixels, zlib.crc32(key.encode())).to_bytes(4)


def _follow_parent() -> None:
    """A pool's workers would otherwise wait for ever on a parent that was killed."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
