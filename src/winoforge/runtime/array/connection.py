"""What a link must give for its array to be driven: the registers, and the memory."""

from __future__ import annotations

from abc import ABC, abstractmethod
from pathlib import Path

from winoforge.runtime.description import Hardware
from winoforge.runtime.shell import Bus

PAGE_BYTES = 4096


class Connection(ABC):
    """`drivers.CONNECTIONS` lists them. Memory is read and written while the array works.

    Addresses are the array's. A transfer starts on a page, and is whole words long.
    """

    bus: Bus
    batch_bytes: int  # enough to hide the cost of a transfer, and soon sent

    @abstractmethod
    def __init__(self, hardware: Hardware, folder: Path, device: str | None, timeout: float):
        """`folder` is where the board's bitstream lies."""

    @classmethod  # noqa: B027
    def check_device(cls, hardware: Hardware, device: str | None) -> None:
        """Refuses a `device` that can never be right, before any fallback could hide it."""

    @abstractmethod
    def reserve(self, size: int) -> int:
        """The address of an area that takes the place of the last one. The array is idle.

        `size` is at most `hardware.memory_bytes`. The area need not keep its contents.
        """

    @abstractmethod
    def write(self, address: int, data: memoryview) -> None: ...

    @abstractmethod
    def read(self, address: int, size: int) -> bytes: ...

    @abstractmethod
    def close(self, idle: bool) -> None:
        """Unless `idle`, the array could not be stopped, and may yet write to the area."""
