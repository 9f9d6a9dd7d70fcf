"""The interface that every flow fills in."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from winoforge.config.board import Board, clock_mhz
from winoforge.config.project import Settings
from winoforge.errors import WinoforgeError
from winoforge.links.link import Link
from winoforge.resources import CONSTRAINTS
from winoforge.runner.step import Step

LAYERS = Path("build/layers")
PIPELINE = Path("build/pipeline.json")
IDENTITY = Path("build/identity.mem")


@dataclass(frozen=True)
class Target:
    """One board of one project."""

    root: Path  # the project's folder
    project: Settings
    boards: tuple[Board, ...]  # all that the project lists
    board: Board
    link: Link  # for this architecture
    layer_ids: tuple[str, ...]
    array: bool  # then no step may depend on a layer, or on anything else of the network

    @property
    def clock_mhz(self) -> float:
        return float(clock_mhz(self.board, self.project.hardware))

    @property
    def folder(self) -> Path:
        return Path("build", self.board.name)


class Flow(ABC):
    @property
    @abstractmethod
    def needs(self) -> str:
        """Its tools, in words that follow "It needs"."""

    @property
    @abstractmethod
    def tools(self) -> Mapping[str, str]:
        """What each of its programs enables, by the name in `runner.tools`."""

    @property
    @abstractmethod
    def builds_cpp(self) -> bool:
        """Whether it builds the C++ when `hardware.engine` is hls. If not, it builds the RTL."""

    @abstractmethod
    def check(self, board: Board) -> None:
        """Refuses a family or a link that it cannot build."""

    @abstractmethod
    def constraints_suffix(self, board: Board) -> str: ...

    @abstractmethod
    def steps(self, target: Target) -> Iterator[Step]:
        """Up to `bitstream:<board>`, which writes `products` and bitstream.json."""

    @abstractmethod
    def products(self, target: Target) -> dict[str, Path]:
        """The files that are loaded into the board, by role. One role is "bitstream"."""

    @abstractmethod
    def program(self, target: Target) -> Step:
        """`program:<board>`."""

    def constraints(self, root: Path, board: Board) -> Path:
        """The project's own file, else the packaged one."""
        wanted = board.name + self.constraints_suffix(board)
        for folder in (root / "constraints", CONSTRAINTS):
            for file in sorted(folder.glob("*")):
                if file.name.lower() == wanted:
                    return file
        raise WinoforgeError(
            f"The board '{board.name}' has no constraints. Write constraints/{wanted}; "
            "it may be empty if the design uses no pin of the FPGA."
        )


def program_step(target: Target, products: dict[str, Path], overlay: bool = False) -> Step:
    """Loads the bitstream over JTAG, or has PYNQ load it."""
    board = target.board
    return Step(
        name=f"program:{board.name}",
        summary="Load the bitstream into the board",
        run=f"winoforge.flows.program:{'as_overlay' if overlay else 'over_jtag'}",
        params={
            "board": board.name,
            "loader_name": board.loader_name or board.name,
            "afterwards": target.link.deployment(board, target.clock_mhz).after_loading,
        },
        inputs=products,
        outputs=[],
        tools=[] if overlay else ["openFPGALoader"],
        always=True,
        default=False,
    )


def uram_inputs(boards: Iterable[Board]) -> dict[str, Path]:
    """The plan writes the file only for boards that have UltraRAM."""
    return {"uram": Path("build/uram.json")} if any(board.uram for board in boards) else {}


def check_link(board: Board, families: list[str]) -> None:
    """`families` are those for which the board's link has what the flow needs."""
    if not families:
        raise WinoforgeError(f"the flow {board.flow} cannot build the link {board.link} yet.")
    if board.family not in families:
        raise WinoforgeError(
            f"the link {board.link} is not implemented for {board.family} yet. With the flow "
            f"{board.flow}, a board with this link has family {' or '.join(families)}."
        )
