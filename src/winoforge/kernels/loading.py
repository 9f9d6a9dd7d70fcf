"""What the host sends to a loadable layer: its trained memories, and then its settings."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from winoforge.ir.bundle import Arrays
from winoforge.kernels.logic import Logic
from winoforge.kernels.sources import Parameters
from winoforge.kernels.weights import WeightPort

if TYPE_CHECKING:
    from winoforge.kernels.kernel import Kernel

_BUS_HEAD_BITS = 32  # the strobes and the address of wf_load's bus


@dataclass(frozen=True)
class Loading:
    memories: tuple[WeightPort, ...]
    settings: tuple[WeightPort, ...]

    @classmethod
    def of(cls, kernel: "Kernel") -> "Loading | None":
        """None unless the layer is loadable, and has something to load."""
        if not kernel.layer.loadable:
            return None
        loading = cls(
            tuple(port for port in kernel.weight_ports() if port.trained),
            tuple(WeightPort.of_settings(*each) for each in kernel.settings().items()),
        )
        return loading if loading.ports else None

    @property
    def ports(self) -> tuple[WeightPort, ...]:
        """In the order in which their bytes come."""
        return (*self.memories, *self.settings)

    @property
    def size(self) -> int:
        return sum(port.depth * port.word_bytes for port in self.ports)

    @property
    def bus_bits(self) -> int:
        """It holds any one word, and in the end all of the settings."""
        settings = sum(port.word_bytes for port in self.settings)
        return _BUS_HEAD_BITS + 8 * max(settings, *(port.word_bytes for port in self.ports))

    @property
    def parameters(self) -> Parameters:
        """Of wf_load."""
        return {
            "PORTS": len(self.ports),
            "BYTES": tuple(port.word_bytes for port in self.ports),
            "WORDS": tuple(port.depth for port in self.ports),
            "LOAD_BITS": self.bus_bits,
        }

    def count_logic(self, logic: Logic) -> None:
        logic.registers += self.bus_bits
        logic.control(30 + 10 * len(self.ports))


def loaded_bytes(kernel: "Kernel", arrays: Arrays) -> bytes:
    """`kernel` is for the layer as it was trained."""
    memories = zip(kernel.weight_ports(), kernel.weight_words(arrays), strict=True)
    parts = [port.packed(words) for port, words in memories if port.trained]
    for name, values in kernel.settings().items():
        parts.append(WeightPort.of_settings(name, values).packed((np.array(values),)))
    return b"".join(part.tobytes() for part in parts)
