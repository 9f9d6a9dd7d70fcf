"""A ULX3S with an array, simulated from its serial port to LiteDRAM's model of its SDRAM."""

import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from litedram.phy.model import SDRAM_VERBOSE_STD, SDRAMPHYModel, get_sdram_phy_settings
from litex.gen.fhdl.verilog import convert
from migen import ClockDomain, Signal

from tests.host.simulated import BOARDS, SerialBoard, compile_board, listed
from tests.host.stand_ins import SerialPort
from tests.networks import int_network, stack
from winoforge.array.compiler import compile_network
from winoforge.array.core import write_core
from winoforge.array.timing import time_program
from winoforge.config.board import load_board
from winoforge.host.describe_array import describe_array, with_program
from winoforge.links.array_shell import write_array_shell
from winoforge.links.array_top import write_array_top
from winoforge.links.ecp5_clock import clock_for
from winoforge.links.identity import write_identity
from winoforge.links.litedram import sdram_chip, sdram_pins
from winoforge.links.serial import Serial
from winoforge.links.table import link_of
from winoforge.quantize.reference import run_network
from winoforge.resources import CONSTRAINTS
from winoforge.runtime.array.network import Network
from winoforge.runtime.array.program import Program
from winoforge.runtime.description import Hardware

BOARD = load_board(Path(), "ulx3s")
CLOCK = clock_for(BOARD.name, BOARD.clock_mhz)
CHIP = BOARD.sections["sdram"]["chip"]
IDENTITY = bytes(range(0xB8, 0xC8))
ROW_OF_EACH_BANK = 4096  # bytes


class Ulx3s:
    def __init__(self, build):
        """From a build folder's rtl/, shell/ and ulx3s/top/."""
        self._folder = folder = build / "simulated_board"
        folder.mkdir(exist_ok=True)
        (folder / "identity.mem").write_text((build / "identity.mem").read_text())
        # The model only prints a broken rule. Its rule for refreshes has the wrong sign.
        text = re.sub(r"`timescale.*", "", _model(b"").main_source)
        text = re.sub(r"\$display\((?=.*tREFI).*", ";", text)
        (folder / "sdram_model.v").write_text(text.replace("$display(", "$fatal(1, "))
        lists = ("rtl/core.f", "shell/shell.f", "ulx3s/top/top.f")
        sources = [source for name in lists for source in listed(build / name)]
        sources += [BOARDS / name for name in ("wf_pll.sv", "ecp5_pins.sv", "sdram_board.sv")]
        sources += [folder / "sdram_model.v", BOARDS / "serial.cpp"]
        defines = {"MHZ": round(CLOCK.mhz)}
        self._library = compile_board(folder, "sdram_board", sources, defines, "-O1")

    @classmethod
    def of_shape(cls, build, shape):
        write_core(shape, build / "rtl")
        write_array_shell(build / "shell", shape)
        pins = (CONSTRAINTS / "ulx3s.lpf").read_text()
        write_array_top(build / "ulx3s/top", shape.word_bytes, CLOCK, CHIP, pins, Serial())
        write_identity(build / "identity.mem", IDENTITY)
        return cls(build)

    def plug_in(self, patch, contents=b""):
        """A new board, whose SDRAM starts with `contents`, takes the place of any serial port."""
        for name, text in _model(contents).data_files.items():
            (self._folder / name).write_text(text)
        board = SerialBoard(self._library, self._folder, CLOCK.mhz * 1e6 / CLOCK.baud)
        return SerialPort(board, patch)


class Example(NamedTuple):
    hardware: Hardware
    program: Program
    images: np.ndarray
    scores: np.ndarray  # the integer reference's


def example(shape, layers=None, images=2, identity=IDENTITY):
    layers = layers or stack(
        (8, 9, 4),
        ("first", "conv", {"filters": 4}),
        ("second", "conv", {"filters": 3, "kernel": (2, 1), "stride": (2, 1)}),
        bits=shape.field_bits,
    )
    network = int_network(layers, 0)
    compiled = compile_network(network, shape, BOARD.memory)
    compiled = replace(compiled, cycles=time_program(compiled.program, BOARD.memory).cycles)
    given = np.random.default_rng(0).integers(-128, 128, (images, *network.graph.input_shape))
    scores = run_network(network, given)
    assert len(np.unique(scores)) > 2
    deployment = link_of(BOARD, array=True).deployment(BOARD, CLOCK.mhz)
    logic = describe_array(BOARD.name, deployment, shape, identity, BOARD.memory.megabytes)
    return Example(with_program(logic, compiled, CLOCK.mhz), compiled.program, given, scores)


def connect(given):
    return Network.connect(given.hardware, Path(), "port", timeout=600.0)


def assert_right(network, given):
    """An image a batch, so that the host uses the memory while the array does."""
    scores = np.concatenate(list(network.run(given.images[:, None])))
    np.testing.assert_array_equal(scores, given.scores)


def _model(contents):
    mhz = CLOCK.mhz
    chip = sdram_chip(CHIP, mhz)
    settings = get_sdram_phy_settings("SDR", 16, mhz * 1e6)
    settings.read_latency = settings.cl  # the model sits at the pins, with no registers before it
    padded = contents + bytes(2 * ROW_OF_EACH_BANK - len(contents) % ROW_OF_EACH_BANK)
    words = np.frombuffer(padded, "<u4").tolist()
    model = SDRAMPHYModel(
        chip, settings, clk_freq=mhz * 1e6, init=words, verbosity=SDRAM_VERBOSE_STD
    )
    model.clock_domains.cd_sys = domain = ClockDomain("sys", reset_less=True)
    pins, dfi = sdram_pins(chip), model.dfi.p0
    read, drives = Signal(16, name_override="read"), Signal(name_override="drives")
    inputs = {"address": "a", "bank": "ba", "wrdata": "dq", "wrdata_mask": "dm"}
    inputs |= {line: line for line in ("cs_n", "ras_n", "cas_n", "we_n")}
    model.comb += [getattr(dfi, line).eq(pins[pin]) for line, pin in inputs.items()]
    model.comb += [domain.clk.eq(pins["clk"]), read.eq(dfi.rddata), drives.eq(dfi.rddata_valid)]
    return convert(model, {*pins.values(), read, drives}, "sdram_model", regular_comb=False)
