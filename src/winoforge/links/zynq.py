"""A Zynq under PYNQ: an AXI DMA streams each batch from the processor's memory and back."""

import importlib.util
from collections.abc import Mapping

from pydantic import Field, PositiveInt

from winoforge.config.board import Board
from winoforge.config.vendor import VendorSettings
from winoforge.frozen import Frozen
from winoforge.links.link import Devices, Link, MakeBlockDesign, MakeTop, Properties
from winoforge.links.parts import BlockDesign, Deployment
from winoforge.table import Table

BLOCK_DESIGNS: Table[MakeBlockDesign] = Table("winoforge.links", {"xc7": "zynq:zynq_7000"})
PORT_BYTES = 8  # of the processor's port S_AXI_HP0, which runs on the core's clock


class Processor(Frozen):
    io_pll_mhz: PositiveInt = 1000  # as the board's boot loader sets it
    processing_system: Properties = Field(default_factory=dict)


class Sections(Frozen):
    zynq: Processor = Field(default_factory=Processor)


class Zynq(Link):
    sections = Sections
    block_designs = BLOCK_DESIGNS

    @property
    def tops(self) -> Mapping[str, MakeTop]:
        return {}

    def deployment(self, board: Board, clock_mhz: float) -> Deployment:
        return Deployment(
            driver="zynq",
            modules=("registers", "shell", "zynq"),
            readme="host/zynq.md.j2",
            files=("shell/wf_registers.h.j2",),
        )

    def bytes_per_second(self, board: Board, clock_mhz: float) -> float:
        return PORT_BYTES * clock_mhz * 1e6

    def devices(self) -> Devices:
        present = importlib.util.find_spec("pynq")
        found = "yes" if present else "no. It comes with a board's PYNQ image."
        return Devices("PYNQ", found, "predict on Zynq boards")


def zynq_7000(board: Board, vendor: VendorSettings) -> BlockDesign:
    return BlockDesign(
        kind="zynq",
        shell_top="wf_shell_stream_top",
        settings=Sections.model_validate(board.sections).zynq.model_dump(),
        needs_bus_bits=True,
        overlay=True,
    )


ZYNQ = Zynq()
