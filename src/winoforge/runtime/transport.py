"""What every way of running the integer network has in common."""

from __future__ import annotations

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from winoforge.runtime.description import Hardware
from winoforge.runtime.errors import WinoforgeError
from winoforge.runtime.layout import Integers
from winoforge.runtime.weights import Weights

SPIN_SECONDS = 0.002  # short waits are polled flat out, since a sleep can take longer than they do


class Transport(ABC):
    batch_size: int  # the most images that `run` takes at a time

    @abstractmethod
    def run(self, batches: Iterable[Integers]) -> Iterator[Integers]:
        """Scores [n, outputs] for each batch [n, height, width, channels], in order.

        It may draw the next batch first, so that making and sending it overlaps the work on this.
        """

    @abstractmethod
    def close(self) -> None: ...


class Driver(Transport):
    """A transport to a board. `drivers` lists them."""

    @classmethod
    @abstractmethod
    def connect(
        cls, hardware: Hardware, folder: Path, device: str | None, timeout: float
    ) -> Transport:
        """`folder` is where the board's bitstream lies."""

    @classmethod
    def check_device(cls, hardware: Hardware, device: str | None) -> None:
        """Refuses a `device` that can never be right, before any fallback could hide it."""


def wait_until(condition: Callable[[], object], seconds: float) -> bool:
    """False if the time ran out. A process that was suspended looks once more before giving up."""
    start = time.monotonic()
    while True:
        waited = time.monotonic() - start
        if condition():
            return True
        if waited > seconds:
            return False
        if waited > SPIN_SECONDS:
            time.sleep(min(waited / 20, 0.01))


def check_identity(hardware: Hardware, found: bytes) -> None:
    if found.hex() != hardware.identity:
        other = "other logic than the weights are for" if hardware.weights else "another build"
        raise WinoforgeError(
            f"{hardware.board}: the bitstream is of {other} (its identity is {found.hex()}, "
            f"and this build's is {hardware.identity}). "
            f"Make and load this build's with `doit program:{hardware.board}`."
        )


def ensure_weights(
    hardware: Hardware, held: Callable[[], bytes], load: Callable[[Weights], None]
) -> None:
    """Loads the weights unless the board has them already. Its logic must have been checked.

    `held` gives the identity of the board's weights, which is zeros unless they are whole.
    """
    weights = hardware.weights
    if weights is None or held() == weights.identity:
        return
    load(weights)
    if held() != weights.identity:
        raise WinoforgeError(
            f"{hardware.board}: the weights did not arrive whole, so the board gives no scores. "
            "Try again; if it fails again, load the bitstream again."
        )
