"""What is known about a board, and how its data file is found."""

import difflib
import re
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, NonNegativeInt, StringConstraints, field_validator, model_validator

from winoforge.config.complaints import suggestion
from winoforge.config.hardware import HardwareSettings, Megahertz
from winoforge.config.memory import Memory
from winoforge.config.yaml_file import read_yaml, validated
from winoforge.errors import WinoforgeError
from winoforge.families.resources import Resources
from winoforge.families.table import FAMILIES
from winoforge.frozen import Frozen
from winoforge.resources import BOARDS

Word = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$")]
Part = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*(/I[0-9])?$")]

# A board's name is a task's, a folder's under build/, and a value of `predict --on`.
NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,39}")
TAKEN_NAMES = {
    "core",
    "csim",
    "data",
    "ip",
    "layers",
    "logs",
    "netlist",
    "reference",
    "rtl",
    "shell",
    "sim",
    "train",
}
# A file may give one of these as its `kind`, in place of a link and a flow.
KINDS = {
    "pcie": {"link": "xdma", "flow": "vivado"},
    "zynq": {"link": "zynq", "flow": "vivado"},
    "ecp5": {"link": "uart", "flow": "nextpnr"},
}


class Board(Frozen):
    """Any other key is a section of the link's. `flows.boards.open_board` has those checked."""

    model_config = ConfigDict(extra="allow")

    version: Literal[1] = 1
    name: str
    kind: Literal["pcie", "zynq", "ecp5"] | None = None
    family: str
    link: str
    flow: str
    part: Part
    clock_mhz: Megahertz  # the core's
    multiplier_bits: tuple[int, int]  # the family's, unless the file gives them
    capacity: Resources
    reserved: Resources  # what the host link, the memory controller and the shell take
    uram: NonNegativeInt = 0  # UltraRAM blocks that the core may take
    memory: Memory | None = None  # without it, the board cannot hold the array
    board_part: str | None = None  # Vivado's board files, such as xilinx.com:kcu116:part0:1.5
    loader_name: Word | None = None  # what openFPGALoader calls the board, if not `name`

    @property
    def sections(self) -> dict[str, Any]:
        return self.model_extra or {}

    @model_validator(mode="before")
    @classmethod
    def _completed(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        kind, family = str(data.get("kind")), str(data.get("family"))
        implied: dict[str, Any] = dict(KINDS.get(kind, {}))
        for key, value in implied.items():
            if data.get(key, value) != value:
                raise ValueError(f"kind {kind} means {key} {value}. Remove the key 'kind'")
        if "multiplier_bits" not in data and family in FAMILIES:
            implied["multiplier_bits"] = FAMILIES[family].multiplier_bits
        # The sections `pcie` and `zynq` may be written with nothing under them.
        return implied | {k: v for k, v in data.items() if v is not None or k not in KINDS}

    @field_validator("family")
    @classmethod
    def _is_listed(cls, family: str) -> str:
        if family not in FAMILIES:
            raise ValueError(f"there is no family '{family}'. {suggestion(family, FAMILIES)}")
        return family

    @model_validator(mode="after")
    def _has_its_ultra_ram(self) -> "Board":
        if self.uram and not FAMILIES[self.family].ultra_shape:
            raise ValueError(f"the family {self.family} has no UltraRAM. Remove the key 'uram'")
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
        hint = f" Did you mean '{close[0]}'?" if close else ""
        raise WinoforgeError(
            f"boards: there is no board '{name}'.{hint} Known boards are "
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


def clock_mhz(board: Board, hardware: HardwareSettings) -> float:
    """The core's clock on this board."""
    if isinstance(hardware.clock_mhz, dict):
        by_name = {name.lower(): mhz for name, mhz in hardware.clock_mhz.items()}
        return by_name.get(board.name, board.clock_mhz)
    return hardware.clock_mhz or board.clock_mhz
