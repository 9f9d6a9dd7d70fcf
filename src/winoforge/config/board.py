"""What is known about a board, and how its data file is found."""

import difflib
import re
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, PositiveInt, StringConstraints, model_validator

from winoforge.config.hardware import HardwareSettings, Megahertz
from winoforge.config.yaml_file import read_yaml, validated
from winoforge.errors import WinoforgeError
from winoforge.families.resources import Resources
from winoforge.frozen import Frozen
from winoforge.resources import BOARDS, CONSTRAINTS

Family = Literal["xcup", "xc7", "ecp5"]

# A board's name is a task's, a folder's under build/, and a value of `predict --on`.
NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,39}")
TAKEN_NAMES = {
    "core",
    "csim",
    "data",
    "layers",
    "logs",
    "reference",
    "rtl",
    "shell",
    "sim",
    "train",
}
FAMILIES = {"pcie": "xcup", "zynq": "xc7", "ecp5": "ecp5"}

# An IP's settings, by their names in Vivado less the prefix CONFIG.
PropertyName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_.]*$")]
Properties = dict[PropertyName, str | bool | int | float]


class Flash(Frozen):
    interface: Literal["SPIx1", "SPIx2", "SPIx4", "SPIx8"]
    megabytes: PositiveInt  # all chips together


class Pcie(Frozen):
    """A PCIe card's link and memory."""

    xdma: Properties
    refclk: Properties = Field(default_factory=dict)  # of the reference clock's buffer
    ddr4: Properties
    # More of `ddr4` for each kind of chip that the board was sold with. The first is the default.
    ddr4_variants: dict[str, Properties] = Field(default_factory=dict)
    ddr4_clock_mhz: Megahertz  # the memory controller's input clock
    ddr4_megabytes: Literal[256, 512, 1024, 2048]  # the window at 0x80000000
    flash: Flash | None = None


class Zynq(Frozen):
    io_pll_mhz: PositiveInt = 1000  # as the board's boot loader sets it
    processing_system: Properties = Field(default_factory=dict)


class Board(Frozen):
    version: Literal[1] = 1
    name: str
    kind: Literal["pcie", "zynq", "ecp5"]
    family: Family
    part: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$")
    clock_mhz: Megahertz  # the core's
    multiplier_bits: tuple[int, int]  # one hard multiplier's signed operands, the wider first
    capacity: Resources
    reserved: Resources  # what the host link, the memory controller and the shell take
    board_part: str | None = None  # Vivado's board files, such as xilinx.com:kcu116:part0:1.5
    pcie: Pcie | None = None
    zynq: Zynq | None = None

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        if self.family != FAMILIES[self.kind]:
            raise ValueError(f"a board of kind {self.kind} has family {FAMILIES[self.kind]}")
        for section in ("pcie", "zynq"):
            if getattr(self, section) is not None and self.kind != section:
                raise ValueError(f"a board of kind {self.kind} has no section '{section}'")
        if self.kind == "pcie" and self.pcie is None:
            raise ValueError("a board of kind pcie needs the section 'pcie'")
        return self


def board_files(root: Path) -> dict[str, Path]:
    """By name in lower case. The project's own file hides a packaged one."""
    return {
        file.stem.lower(): file
        for folder in (BOARDS, root / "boards")
        for file in sorted([*folder.glob("*.yml"), *folder.glob("*.yaml")])
        if not file.name.startswith(".")
    }


def load_board(root: Path, name: str) -> Board:
    files = board_files(root)
    wanted = name.lower()
    if wanted not in files:
        close = difflib.get_close_matches(wanted, files, n=1)
        suggestion = f" Did you mean '{close[0]}'?" if close else ""
        raise WinoforgeError(
            f"boards: there is no board '{name}'.{suggestion} Known boards are "
            f"{', '.join(sorted(files))}; add your own as boards/<name>.yaml."
        )
    source = f"boards/{files[wanted].name}"
    if not NAME.fullmatch(wanted):
        raise WinoforgeError(
            f"{source}: a board's name is at most 40 letters, digits, '-' and '_', "
            "starting with a letter or a digit. Rename the file."
        )
    if wanted in TAKEN_NAMES:
        raise WinoforgeError(f"{source}: the build uses the name '{wanted}'. Rename the file.")
    board = validated(Board, read_yaml(files[wanted]), source)
    if board.name.lower() != wanted:
        raise WinoforgeError(
            f"{source}: name is '{board.name}', but must be the file's own. Write 'name: {wanted}'."
        )
    return board.model_copy(update={"name": wanted})


def constraints_file(root: Path, board: Board) -> Path:
    """The project's own constraints/<name>.xdc (.lpf on the ECP5), else the packaged file."""
    wanted = board.name + (".lpf" if board.kind == "ecp5" else ".xdc")
    for folder in (root / "constraints", CONSTRAINTS):
        for file in sorted(folder.glob("*")):
            if file.name.lower() == wanted:
                return file
    raise WinoforgeError(
        f"The board '{board.name}' has no constraints. Write constraints/{wanted}; "
        "it may be empty if the design uses no pin of the FPGA."
    )


def clock_mhz(board: Board, hardware: HardwareSettings) -> float:
    """The core's clock on this board."""
    if isinstance(hardware.clock_mhz, dict):
        by_name = {name.lower(): mhz for name, mhz in hardware.clock_mhz.items()}
        return by_name.get(board.name, board.clock_mhz)
    return hardware.clock_mhz or board.clock_mhz


def ddr4_variant(board: Board, chosen: str | None) -> str | None:
    """Which of the board's kinds of memory to build for, if it has several."""
    variants = list(board.pcie.ddr4_variants) if board.pcie else []
    if not variants:
        return None
    for variant in variants:
        if chosen is None or chosen.lower() == variant.lower():
            return variant
    raise WinoforgeError(
        f"vendor.ddr4: {board.name} has no memory '{chosen}'. Give {' or '.join(variants)}, "
        "as printed on the board's memory chips."
    )
