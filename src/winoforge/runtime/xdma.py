"""A PCIe card, through the device nodes of AMD's XDMA driver."""

from __future__ import annotations

import fcntl
import mmap
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from winoforge.runtime.description import Hardware
from winoforge.runtime.errors import WinoforgeError
from winoforge.runtime.layout import Integers
from winoforge.runtime.shell import ShellDriver
from winoforge.runtime.transport import Driver

DEFAULT_DEVICE = "/dev/xdma0"
DDR_ADDRESS = 0x8000_0000
BATCH_BYTES = 4 << 20  # enough to hide the cost of a call, and soon sent


class Node:
    """One device node. Each method is one system call, which may move fewer bytes than asked."""

    def __init__(self, path: str, flags: int) -> None:
        self.path = path
        try:
            self.descriptor = os.open(path, flags)
        except OSError as error:
            fix = (
                "Run as root, or give your user the nodes with a udev rule."
                if isinstance(error, PermissionError)
                else "Load the bitstream, restart the host, then load the xdma driver."
            )
            raise WinoforgeError(f"{path}: {error.strerror}. {fix}") from error

    def read_word(self, offset: int) -> bytes:
        return os.pread(self.descriptor, 4, offset)  # the register node cannot seek

    def read_into(self, view: memoryview, offset: int) -> int:
        # `os.pread` would pick the buffer's alignment, and `os.preadv` take the driver's AIO path.
        with open(self.descriptor, "rb", buffering=0, closefd=False) as file:
            file.seek(offset)
            return file.readinto(view) or 0

    def write(self, data: bytes | memoryview, offset: int) -> int:
        return os.pwrite(self.descriptor, data, offset)

    def close(self) -> None:
        os.close(self.descriptor)


class Registers:
    def __init__(self, node: Node) -> None:
        self._node = node

    def read(self, offset: int) -> int:
        with _reporting(self._node):
            return int.from_bytes(self._node.read_word(offset), "little")

    def write(self, offset: int, value: int) -> None:
        with _reporting(self._node):
            self._node.write(value.to_bytes(4, "little"), offset)


class Nodes:
    """A card's three nodes, which nobody else can open until these are closed."""

    def __init__(self, device: str | None) -> None:
        with ExitStack() as stack:

            def node(suffix: str, flags: int) -> Node:
                opened = Node(f"{device or DEFAULT_DEVICE}_{suffix}", flags)
                stack.callback(opened.close)
                return opened

            user = node("user", os.O_RDWR)
            try:
                fcntl.flock(user.descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise WinoforgeError(
                    f"{user.path}: another Accelerator has the card. Close that one first."
                ) from None
            self._to_card = node("h2c_0", os.O_WRONLY)
            self._from_card = node("c2h_0", os.O_RDONLY)
            self.registers = Registers(user)
            self._opened = stack.pop_all()

    def upload(self, view: memoryview, address: int) -> None:
        _transfer(self._to_card, self._to_card.write, view, address)

    def download(self, view: memoryview, address: int) -> None:
        _transfer(self._from_card, self._from_card.read_into, view, address)

    def close(self) -> None:
        self._opened.close()


class Xdma(Driver):
    """Two areas of the card's memory take turns: one is filled and read while the other is used."""

    def __init__(self, hardware: Hardware, device: str | None, timeout: float) -> None:
        self._image, self._scores = hardware.image, hardware.scores
        self.batch_size = max(BATCH_BYTES // max(self._image.stride, self._scores.stride), 1)
        self._image_bytes = _whole_pages(self.batch_size * self._image.stride)
        self._area_bytes = self._image_bytes + _whole_pages(self.batch_size * self._scores.stride)
        # The driver may ask that the two addresses of a transfer agree, as page starts always do.
        self._buffer = memoryview(mmap.mmap(-1, self._area_bytes))

        self._nodes = Nodes(device)
        with ExitStack() as stack:
            stack.callback(self._nodes.close)
            self._shell = ShellDriver(self._nodes.registers, hardware, timeout)
            self._shell.prepare()
            stack.pop_all()

    @classmethod
    def connect(cls, hardware: Hardware, folder: Path, device: str | None, timeout: float) -> Xdma:
        return cls(hardware, device, timeout)

    def run(self, batches: Iterable[Integers]) -> Iterator[Integers]:
        self._shell.prepare()
        running: Callable[[], Integers] | None = None
        for number, batch in enumerate(batches):
            images = DDR_ADDRESS + number % 2 * self._area_bytes
            scores = images + self._image_bytes
            self._upload(batch, images)
            if running:
                self._shell.finish()
            self._shell.point_at(images, scores)
            self._shell.start(len(batch))
            if running:
                yield running()
            running = partial(self._download, len(batch), scores)
        if running:
            self._shell.finish()
            yield running()

    def close(self) -> None:
        self._nodes.close()

    def _upload(self, batch: Integers, address: int) -> None:
        view = self._buffer[: len(batch) * self._image.stride]
        view[:] = self._image.pack(batch)
        self._nodes.upload(view, address)

    def _download(self, images: int, address: int) -> Integers:
        view = self._buffer[: images * self._scores.stride]
        self._nodes.download(view, address)
        return self._scores.unpack(bytes(view))


def _transfer(
    node: Node, move: Callable[[memoryview, int], int], view: memoryview, address: int
) -> None:
    """The driver ends each call within its own time limit, and never moves the file position."""
    done = 0
    while done < len(view):
        with _reporting(node):
            moved = move(view[done:], address + done)
        if moved <= 0:
            raise WinoforgeError(
                f"{node.path}: the transfer stopped after {done} of {len(view)} bytes. "
                "See the driver's messages with dmesg."
            )
        done += moved


@contextmanager
def _reporting(node: Node) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise WinoforgeError(
            f"{node.path}: {error.strerror}. See the driver's messages with dmesg."
        ) from error


def _whole_pages(size: int) -> int:
    return -(-size // mmap.PAGESIZE) * mmap.PAGESIZE
