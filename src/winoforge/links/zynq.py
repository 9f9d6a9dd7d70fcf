"""A Zynq under PYNQ: an AXI DMA streams each batch from the processor's memory and back."""

import importlib.util
from collections.abc import Mapping

from pydantic import Field, PositiveInt

from winoforge.config.board import Board
from winoforge.config.vendor import VendorSettings
from winoforge.errors import WinoforgeError
from winoforge.frozen import Frozen
from winoforge.links.link import Devices, Link, MakeBlockDesign, Properties, changed
from winoforge.links.parts import BlockDesign, Deployment
from winoforge.table import Table

BLOCK_DESIGNS: Table[MakeBlockDesign] = Table(
    "winoforge.links", {"xc7": "zynq:zynq_7000", "xcup": "zynq:zynq_ultrascale"}
)
# By family: the width of the processor's port HP0, which runs on the core's clock.
PORT_BYTES = {"xc7": 8, "xcup": 16}


class Processor(Frozen):
    io_pll_mhz: PositiveInt = 1000  # as the board's boot loader sets it
    processing_system: Properties = Field(default_factory=dict)


class Sections(Frozen):
    zynq: Processor = Field(default_factory=Processor)


class Zynq(Link):
    sections = Sections
    block_designs: Mapping[str, MakeBlockDesign] = BLOCK_DESIGNS

    def deployment(self, board: Board, clock_mhz: float) -> Deployment:
        return Deployment(
            driver="zynq",
            modules=("registers", "shell", "zynq"),
            readme="host/zynq.md.j2",
            files=("shell/wf_registers.h.j2",),
        )

    def for_array(self, board: Board) -> Link:
        return ZynqArray()

    def bytes_per_second(self, board: Board, clock_mhz: float) -> float:
        return PORT_BYTES[board.family] * clock_mhz * 1e6

    def devices(self) -> Devices:
        present = importlib.util.find_spec("pynq")
        found = "yes" if present else "no. It comes with a board's PYNQ image."
        return Devices("PYNQ", found, "predict on Zynq boards")


class ZynqArray(Zynq):
    """The array is the master of the port HP0 itself, so there is no DMA."""

    block_designs = changed(BLOCK_DESIGNS, shell_top="wf_array_top", needs_bus_bits=False)

    def deployment(self, board: Board, clock_mhz: float) -> Deployment:
        return super().deployment(board, clock_mhz).for_array("zynq")


def zynq_7000(board: Board, vendor: VendorSettings) -> BlockDesign:
    return _overlay("zynq", Sections.model_validate(board.sections).zynq)


def zynq_ultrascale(board: Board, vendor: VendorSettings) -> BlockDesign:
    processor = Sections.model_validate(board.sections).zynq
    if not board.board_part or "io_pll_mhz" in processor.model_fields_set:
        raise WinoforgeError(
            f"{board.name}: a Zynq UltraScale+ takes its memory and its PLLs from Vivado's board "
            "files. Give board_part in the board's file, and no zynq.io_pll_mhz."
        )
    return _overlay("zynq_ultra", processor)


def _overlay(kind: str, processor: Processor) -> BlockDesign:
    return BlockDesign(
        kind=kind,
        scripts=("zynq_buses",),
        shell_top="wf_shell_stream_top",
        settings=processor.model_dump(),
        needs_bus_bits=True,
        overlay=True,
    )


ZYNQ = Zynq()
