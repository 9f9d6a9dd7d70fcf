"""The interface that every link fills in.

A link is asked while the graph is declared, and its answers become the steps' parameters. So no
step's key covers a link's code, only what the link says about that step's own board.
"""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import StringConstraints

from winoforge.config.board import Board
from winoforge.config.vendor import VendorSettings
from winoforge.frozen import Frozen
from winoforge.links.parts import BlockDesign, Deployment
from winoforge.runner.step import Step

# An IP's settings, by their names in Vivado less the prefix CONFIG.
PropertyName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_.]*$")]
Properties = dict[PropertyName, str | bool | int | float]

# Is given the board, the core's clock in MHz and the constraints. The step writes
# build/<board>/top: the sources of `wf_board`, roms.json, and the constraints as board.<suffix>.
MakeTop = Callable[[Board, float, Path], Step]
MakeBlockDesign = Callable[[Board, VendorSettings], BlockDesign]


class Devices(NamedTuple):
    """A row of `winoforge doctor`."""

    name: str
    found: str  # or why there is none
    enables: str


def device_nodes(paths: Iterable[str | Path]) -> str:
    return ", ".join(
        f"{path}{'' if os.access(path, os.R_OK | os.W_OK) else ' (no permission)'}"
        for path in paths
    )


def changed(
    designs: Mapping[str, MakeBlockDesign], **changes: object
) -> dict[str, MakeBlockDesign]:
    """The same block designs, with other values for some of their fields."""

    def make(family: str, board: Board, vendor: VendorSettings) -> BlockDesign:
        return designs[family](board, vendor).model_copy(update=changes)

    return {family: partial(make, family) for family in designs}


class Link(ABC):
    @property
    @abstractmethod
    def sections(self) -> type[Frozen]:
        """The keys that a board file with this link has, beyond those of every board."""

    @property
    def tops(self) -> Mapping[str, MakeTop]:
        """By family. A flow without block designs needs one."""
        return {}

    @property
    @abstractmethod
    def block_designs(self) -> Mapping[str, MakeBlockDesign]:
        """By family. Vivado needs one."""

    @abstractmethod
    def deployment(self, board: Board, clock_mhz: float) -> Deployment: ...

    def for_array(self, board: Board) -> "Link | None":
        """The link with an array's tops, block designs and deployment. The board has `memory`."""
        return None

    @abstractmethod
    def bytes_per_second(self, board: Board, clock_mhz: float) -> float | None:
        """The wire's peak each way, before any protocol. None if the board's file does not say."""

    @abstractmethod
    def devices(self) -> Devices:
        """What this machine has. It sends nothing to any device."""
