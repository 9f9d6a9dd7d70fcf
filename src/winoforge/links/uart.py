"""A serial port, for a board with neither a processor nor PCIe."""

from collections.abc import Callable, Mapping
from pathlib import Path

from winoforge.config.board import Board
from winoforge.config.vendor import VendorSettings
from winoforge.errors import WinoforgeError
from winoforge.links.clock import Clock
from winoforge.links.link import Devices, Link, MakeBlockDesign, MakeTop, device_nodes
from winoforge.links.parts import BlockDesign, Deployment
from winoforge.links.serial import Sections, Serial
from winoforge.links.uart_files import top_sources, top_template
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

    def bytes_per_second(self, board: Board, clock_mhz: float) -> float:
        return _clock(board, clock_mhz).baud / BITS_PER_BYTE

    def devices(self) -> Devices:
        from winoforge.runtime.uart import ulx3s_ports

        found = device_nodes(ulx3s_ports()) or "no. Plug in its USB socket US1."
        return Devices("ULX3S", found, "predict on the ULX3S")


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
