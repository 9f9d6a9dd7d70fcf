"""A serial port, for a board with neither a processor nor PCIe."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from winoforge.array.files import LOGIC
from winoforge.config.board import Board
from winoforge.config.vendor import VendorSettings
from winoforge.errors import WinoforgeError
from winoforge.links.clock import Clock
from winoforge.links.link import Devices, Link, MakeBlockDesign, MakeTop, device_nodes
from winoforge.links.parts import BlockDesign, Deployment
from winoforge.links.serial import SDRAM_MEGABYTES, Sections, Serial
from winoforge.links.uart_files import ARRAY_TEMPLATE, array_top_sources, top_sources, top_template
from winoforge.resources import TEMPLATES
from winoforge.runner.step import Step
from winoforge.table import Table

# By family. Each is given the board's name and the MHz, and refuses a clock that it cannot make.
CLOCKS: Table[Callable[[str, float], Clock]] = Table(
    "winoforge.links",
    {
        "ecp5": "ecp5_clock:clock_for",
        "gw2a": "gowin_clock:clock_for",
        "xc7": "mmcm_clock:clock_for",
    },
)
BLOCK_DESIGNS: Table[MakeBlockDesign] = Table("winoforge.links", {"xc7": "uart:block_design"})
BITS_PER_BYTE = 10  # with the start and stop bits
SDRAM_FAMILY = "ecp5"
# nextpnr does not time the SDRAM's pins. Read data has three quarters of a cycle to come back, and
# LiteX runs the same circuit on the ULX3S at 50 MHz. Far below, refreshes take up too many cycles.
SDRAM_MHZ = (20, 50)


class Uart(Link):
    sections = Sections
    block_designs = BLOCK_DESIGNS

    @property
    def tops(self) -> Mapping[str, MakeTop]:
        return dict.fromkeys(CLOCKS, _top)

    def deployment(self, board: Board, clock_mhz: float) -> Deployment:
        baud = _clock(board, clock_mhz).baud
        driver, readme = ("ecp5", "uart") if _serial(board).find_port else ("uart", "named_uart")
        return Deployment(
            driver=driver, modules=("uart",), readme=f"host/{readme}.md.j2", baud=baud
        )

    def for_array(self, board: Board) -> Link:
        return UartArray(_sdram_chip(board))

    def bytes_per_second(self, board: Board, clock_mhz: float) -> float:
        return _clock(board, clock_mhz).baud / BITS_PER_BYTE

    def devices(self) -> Devices:
        from winoforge.runtime.uart import ulx3s_ports

        found = device_nodes(ulx3s_ports()) or "no. Plug in its USB socket US1."
        return Devices("ULX3S", found, "predict on the ULX3S")


class UartArray(Uart):
    """The link's streams reach the array's registers, and an SDRAM that LiteDRAM drives."""

    def __init__(self, chip: str) -> None:
        self._chip = chip

    @property
    def tops(self) -> Mapping[str, MakeTop]:
        return {SDRAM_FAMILY: self._top}

    def deployment(self, board: Board, clock_mhz: float) -> Deployment:
        return (
            super().deployment(board, clock_mhz).for_array("uart").model_copy(update={"files": ()})
        )

    def _top(self, board: Board, mhz: float, constraints: Path) -> Step:
        low, high = SDRAM_MHZ
        if not low <= mhz <= high:
            raise WinoforgeError(
                f"hardware.clock_mhz: on {board.name}, an array shares its clock with the SDRAM, "
                f"which takes {low} to {high} MHz, not {mhz:g}. Use {high}."
            )
        clock, top = _clock(board, mhz), _top(board, mhz, constraints)
        templates = top_template(clock), ARRAY_TEMPLATE
        return replace(
            top,
            summary="Write the board's top: PLL, reset, serial link, SDRAM controller and pins",
            run="winoforge.links.array_top:make_array_top",
            params={**top.params, "chip": self._chip},
            inputs={"logic": LOGIC, "identity": Path("build/identity.mem")},
            sources=[*array_top_sources(clock), *(TEMPLATES / name for name in templates)],
            tools=["litedram"],
            packages=["litex", "migen"],
        )


def block_design(board: Board, vendor: VendorSettings) -> BlockDesign:
    serial = _serial(board)
    if serial.reset_button != "low":
        raise WinoforgeError(
            f"{board.name}: with Vivado, a serial board needs a button that is low while pressed. "
            "Place one as reset_button, and write serial.reset_button: low in the board's file."
        )
    oscillator = _clock(board, board.clock_mhz).reference_mhz
    return BlockDesign(
        kind="serial",
        shell=f"build/{board.name}/top",
        shell_top="wf_serial_top",
        settings={"oscillator_mhz": oscillator, "leds": serial.leds},
    )


def _serial(board: Board) -> Serial:
    return Sections.model_validate(board.sections).serial


def _sdram_chip(board: Board) -> str:
    sdram = Sections.model_validate(board.sections).sdram
    if board.family != SDRAM_FAMILY or sdram is None:
        raise WinoforgeError(
            f"{board.name}: behind a serial link, an array needs an ECP5 with SDRAM, and the "
            "section `sdram` in the board's file. Choose another board, such as ulx3s."
        )
    size = SDRAM_MEGABYTES[sdram.chip]
    if board.memory and board.memory.megabytes > size:
        raise WinoforgeError(
            f"{board.name}: memory.megabytes is {board.memory.megabytes}, and the {sdram.chip} "
            f"has {size}. Give no more than that."
        )
    return sdram.chip


def _clock(board: Board, mhz: float) -> Clock:
    clock = CLOCKS[board.family](board.name, mhz)
    return clock.model_copy(update={"max_baud": _serial(board).max_baud})


def _top(board: Board, mhz: float, constraints: Path) -> Step:
    clock = _clock(board, mhz)
    return Step(
        name=f"top:{board.name}",
        summary="Write the board's top: PLL, reset, serial link and pins",
        run="winoforge.links.board_top:make_top",
        params={
            "board": board.name,
            "clock": clock.model_dump(),
            "serial": _serial(board).model_dump(),
            "constraints": constraints.read_text(encoding="utf-8-sig", errors="replace"),
            "suffix": constraints.suffix.lower(),
        },
        inputs={"pipeline": Path("build/pipeline.json")},
        outputs=[Path("build", board.name, "top")],
        sources=[*top_sources(clock), TEMPLATES / top_template(clock)],
    )


UART = Uart()
