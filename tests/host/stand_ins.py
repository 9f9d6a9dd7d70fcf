"""The lowest calls of each transport, answered by a simulated board."""

import errno
import mmap
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from tests.host.simulated import MEMORY_ADDRESS


class XdmaDriver:
    """Replaces the three system calls of `xdma.Node`. The nodes themselves are empty files."""

    def __init__(self, card, folder, patch):
        self.card = card
        self.device = str(folder / "xdma0")
        self.most = 1 << 30  # bytes a call
        self.failure = None
        self.overlapped = []  # the transfers made between a start and the host's seeing it done
        self._busy = False
        for suffix in ("user", "h2c_0", "c2h_0"):
            Path(f"{self.device}_{suffix}").touch()
        for name in ("read_word", "read_into", "write"):
            call = getattr(self, name)
            patch(f"winoforge.runtime.xdma.Node.{name}", lambda *args, call=call: call(*args))

    def read_word(self, node, offset):
        assert node.path.endswith("_user") and offset % 4 == 0
        value = self.card.read(offset)
        if offset == 0 and value & 2:
            self._busy = False
        return value.to_bytes(4, "little")

    def read_into(self, node, view, offset):
        memory = self._dma(node, "c2h_0", view, offset)
        view[: len(memory)] = memory
        return len(memory)

    def write(self, node, data, offset):
        if node.path.endswith("_user"):
            self.card.write(offset, int.from_bytes(data[:4], "little"))
            self._busy |= offset == 0
            return 4
        memory = self._dma(node, "h2c_0", data, offset)
        memory[:] = data[: len(memory)]
        return len(memory)

    def _dma(self, node, direction, view, offset):
        aligned = (np.frombuffer(view, np.uint8).ctypes.data - offset) % mmap.PAGESIZE == 0
        if not (node.path.endswith(direction) and aligned):
            raise OSError(errno.EINVAL, "Invalid argument")
        if self.failure:
            raise self.failure
        if self._busy:
            self.overlapped.append(direction)
        return self.card.at(offset, min(len(view), self.most))


class SerialPort:
    """As much of `serial.Serial` as the link uses. A fault is a function from a frame to bytes."""

    def __init__(self, board, patch):
        self.board = board
        self.request_faults, self.reply_faults = {}, {}  # by the number of the write, from 0
        self.requests, self.replies = [], []
        self.settings = None
        self._arrived = b""
        patch("serial.Serial", self._open)

    def _open(self, device, baud, **settings):
        self.settings = {"device": device, "baud": baud, **settings}
        return self

    def write(self, data):
        number = len(self.requests)
        self.requests.append(data)
        self.board.send(self.request_faults.get(number, bytes)(data))
        self.replies.append(self.board.receive(1 << 14))
        self._arrived += self.reply_faults.get(number, bytes)(self.replies[-1])

    @property
    def in_waiting(self):
        return min(len(self._arrived), 62)  # a USB packet

    def read(self, size):
        data, self._arrived = self._arrived[:size], self._arrived[size:]
        return data

    def close(self):
        self.settings = None


class Buffer(np.ndarray):
    """The processor's cached view of contiguous memory. It differs from the memory until synced."""

    def __array_finalize__(self, whole):
        """A slice syncs only its own part."""
        if hasattr(whole, "pynq"):
            self.pynq = whole.pynq
            self.device_address = whole.device_address + self.ctypes.data - whole.ctypes.data

    def flush(self):
        self.pynq.card.at(self.device_address, self.nbytes)[:] = self

    def invalidate(self):
        self[:] = self.pynq.card.at(self.device_address, self.nbytes)

    def freebuffer(self):
        self.pynq.allocated -= 1

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.freebuffer()


class DmaChannel:
    """PYNQ's simple-mode channel."""

    def __init__(self, card, name, max_size):
        self._card, self._name, self._max_size = card, name, max_size
        self._state = getattr(card.knobs, name)
        self._buffer = None
        self.error = False

    @property
    def idle(self):
        self._card.run(5)
        return self._buffer is not None and not self._state.left

    def transfer(self, array, start=0, nbytes=0):
        if self._buffer is not None and not self.idle:
            raise RuntimeError("DMA channel not idle")
        nbytes = nbytes or array.nbytes - start
        if nbytes > self._max_size:
            raise ValueError("Transfer size exceeds the maximum DMA buffer size")
        if self._name == "send":
            array.flush()
        self._buffer = array
        self._state.address, self._state.left = array.device_address + start, nbytes

    def wait(self):
        assert self.idle, "the real wait has no time limit"
        if self._name == "receive":
            self._buffer.invalidate()


class Pynq:
    """The package `pynq`, from its documentation. Loading an overlay makes a new card."""

    def __init__(self, new_card, max_size=(1 << 26) - 1):
        self._new_card, self.max_size = new_card, max_size
        self._next_address = MEMORY_ADDRESS
        self.loaded = []
        self.allocated = 0
        self._cached = ["an earlier overlay's description"]
        self.PL = SimpleNamespace(reset=self._cached.clear)

    def Overlay(self, bitfile_name):
        assert not self._cached, "PYNQ 3.0 would go on with the cached description"
        self._cached.append(bitfile_name)
        if not Path(bitfile_name).with_suffix(".hwh").is_file():
            raise ValueError("Cannot find HWH file")
        self.loaded.append(bitfile_name)
        self.card = self._new_card()
        self.dma = SimpleNamespace(
            sendchannel=DmaChannel(self.card, "send", self.max_size),
            recvchannel=DmaChannel(self.card, "receive", self.max_size),
            buffer_max_size=self.max_size,
        )
        return SimpleNamespace(shell=self.card, dma=self.dma)

    def allocate(self, shape, dtype="u4"):
        buffer = np.zeros(shape, dtype).view(Buffer)
        buffer.pynq, buffer.device_address = self, self._next_address
        self._next_address += -(-buffer.nbytes // 4096) * 4096
        self.allocated += 1
        return buffer
