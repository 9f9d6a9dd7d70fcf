"""A PCIe card: AMD's XDMA moves each batch through the card's DDR4."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from pydantic import Field, PositiveInt

from winoforge.config.board import Board
from winoforge.config.hardware import Megahertz
from winoforge.config.vendor import VendorSettings
from winoforge.errors import WinoforgeError
from winoforge.frozen import Frozen
from winoforge.links.link import Devices, Link, MakeBlockDesign, Properties, changed, device_nodes
from winoforge.links.parts import BlockDesign, Deployment
from winoforge.table import Table

BLOCK_DESIGNS: Table[MakeBlockDesign] = Table("winoforge.links", {"xcup": "xdma:block_design"})
DEVICES = Path("/dev")
LANES = {f"X{lanes}": lanes for lanes in (1, 2, 4, 8, 16)}
# Bits a second in one lane, after the line code.
LANE_RATES = {"2.5_GT/s": 2.5e9 * 8 / 10, "5.0_GT/s": 5e9 * 8 / 10, "8.0_GT/s": 8e9 * 128 / 130}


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


class Sections(Frozen):
    pcie: Pcie


class Xdma(Link):
    sections = Sections
    block_designs: Mapping[str, MakeBlockDesign] = BLOCK_DESIGNS

    def deployment(self, board: Board, clock_mhz: float) -> Deployment:
        return Deployment(
            driver="pcie",
            modules=("registers", "shell", "xdma"),
            readme="host/xdma.md.j2",
            files=("shell/wf_registers.h.j2", "host/wf_identity.h.j2", "host/xdma_example.cpp"),
            after_loading="Restart the host without cutting the card's power, "
            "so that it finds the card.",
        )

    def for_array(self, board: Board) -> Link:
        window = Sections.model_validate(board.sections).pcie.ddr4_megabytes
        if board.memory and board.memory.megabytes > window:
            raise WinoforgeError(
                f"{board.name}: memory.megabytes is {board.memory.megabytes}, and the card's DDR4 "
                f"has {window} (pcie.ddr4_megabytes). Give no more than that."
            )
        return XdmaArray()

    def bytes_per_second(self, board: Board, clock_mhz: float) -> float | None:
        xdma = Sections.model_validate(board.sections).pcie.xdma
        lanes = LANES.get(str(xdma.get("pl_link_cap_max_link_width")))
        rate = LANE_RATES.get(str(xdma.get("pl_link_cap_max_link_speed")))
        return lanes * rate / 8 if lanes and rate else None

    def devices(self) -> Devices:
        cards = device_nodes(sorted(DEVICES.glob("xdma*_user")))
        advice = "no. Program the card and load the xdma driver."
        return Devices("XDMA", cards or advice, "predict on PCIe cards")


class XdmaArray(Xdma):
    """The array takes the shell's place beside XDMA on the memory controller."""

    block_designs = changed(BLOCK_DESIGNS, shell_top="wf_array_ddr_top")

    def deployment(self, board: Board, clock_mhz: float) -> Deployment:
        return super().deployment(board, clock_mhz).for_array("xdma")


def block_design(board: Board, vendor: VendorSettings) -> BlockDesign:
    pcie = Sections.model_validate(board.sections).pcie
    return BlockDesign(
        kind="pcie",
        shell_top="wf_shell_ddr_top",
        settings={
            "xdma": pcie.xdma,
            "refclk": pcie.refclk,
            "ddr4": pcie.ddr4 | _ddr4_variant(board.name, pcie.ddr4_variants, vendor.ddr4),
            "ddr4_clock_mhz": pcie.ddr4_clock_mhz,
            "ddr4_megabytes": pcie.ddr4_megabytes,
        },
        modules={"interrupt_bridge": "vivado/wf_interrupt_bridge.v"},
        constraints=("crossings.xdc",),
        flash=pcie.flash.model_dump() if pcie.flash else {},
    )


def _ddr4_variant(board: str, variants: dict[str, Properties], chosen: str | None) -> Properties:
    """The properties of the memory to build for, if the board was sold with several."""
    if not variants:
        return {}
    for name, properties in variants.items():
        if chosen is None or chosen.lower() == name.lower():
            return properties
    raise WinoforgeError(
        f"vendor.ddr4: {board} has no memory '{chosen}'. Give {' or '.join(variants)}, "
        "as printed on the board's memory chips."
    )


XDMA = Xdma()
