"""The shells that the cocotb tests drive, all in one simulator."""

from winoforge.links.shell import Shell
from winoforge.pipeline.layout import Port


def _shell(given, made, bus_bits):
    ports = (Port(values=n, lanes=lanes, field_bits=bits) for n, lanes, bits in (given, made))
    return Shell(*ports, bus_bits)


# Each port is (values, lanes, field bits).
SHELLS = {
    # Both sides need padding, and three lanes divide no word.
    "odd": _shell((165, 3, 8), (10, 5, 8), 64),
    "deep": _shell((50, 1, 16), (7, 1, 16), 64),
    # Beats nearly as wide as the bus, and scores wider than it.
    "fast": _shell((312, 24, 8), (42, 21, 16), 256),
    # Beats wider than the bus, and a lone score.
    "lone": _shell((12, 6, 16), (1, 1, 8), 64),
    "streamed": _shell((165, 3, 8), (10, 5, 16), 64),
}
IDENTITY = bytes(range(0xA0, 0xB0))
