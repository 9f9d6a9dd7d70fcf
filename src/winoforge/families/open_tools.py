"""The interface of a family that nextpnr can route and an open packer can finish."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

if TYPE_CHECKING:
    from winoforge.families.roms import Bits, Rom


class RomPlaces(Protocol):
    """Where every bit of every ROM lies in a routed design."""

    def patched(self, contents: Mapping[Rom, Bits]) -> str:
        """The routed design with these contents in place of the placeholders."""

    def read(self, configuration: str) -> dict[Rom, Bits]:
        """The ROMs of a bitstream, as text, with the same placement."""


class Programs(NamedTuple):
    """By their names in `runner.tools`."""

    router: str
    packer: str
    unpacker: str | None = None  # none is needed if the bitstream is text


class OpenTools(ABC):
    packages: tuple[str, ...] = ()  # Python distributions that packing depends on
    bitstream_suffix = ".bit"
    clock_margin = 1.0  # nextpnr's fastest clock must be this many times the core's
    fmax_leaves_out: str | None = None  # what nextpnr does not time
    trusts_hold_check = True

    @property
    @abstractmethod
    def programs(self) -> Programs: ...

    @property
    @abstractmethod
    def constraints_suffix(self) -> str: ...

    @property
    @abstractmethod
    def bels(self) -> Mapping[str, str]:
        """What nextpnr's report calls each field of `Resources`."""

    @abstractmethod
    def device_arguments(self, part: str) -> list[str]:
        """How nextpnr is told of this chip. It refuses a part of another family."""

    @abstractmethod
    def route_arguments(self, constraints: str, routed: str) -> list[str]:
        """Those that make nextpnr read the one file and write the other, as text."""

    def placements(self, clock_mhz: float, share_of_luts: float) -> list[list[str]]:
        """Further arguments of nextpnr, to be tried in turn until the design meets its clock."""
        return [[]]

    @abstractmethod
    def pack_arguments(self, part: str, routed: str, bitstream: str) -> list[str]: ...

    def unpack_arguments(self, part: str, bitstream: str, unpacked: str) -> list[str]:
        raise NotImplementedError("only tools with an unpacker are asked")

    def check_netlist(self, cells: Mapping[str, Any]) -> None:  # noqa: B027
        """Refuses what the router would wrongly pass. `cells` are a flat Yosys netlist's."""

    @abstractmethod
    def find_roms(self, routed: str, roms: Iterable[Rom]) -> RomPlaces:
        """Refuses a design in which it cannot find every ROM's placeholder."""
