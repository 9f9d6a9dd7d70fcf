"""The generated shells around a core, compiled by Verilator and driven from Python."""

import contextlib
import ctypes
import os
import shutil
import subprocess
from ctypes import c_double, c_uint32, c_uint64, c_void_p
from pathlib import Path

import numpy as np

BOARDS = Path(__file__).parent / "boards"
MEMORY_ADDRESS = 0x8000_0000


@contextlib.contextmanager
def inside(folder):
    """`contextlib.chdir`, which a board's Python 3.10 lacks."""
    before = Path.cwd()
    os.chdir(folder)
    try:
        yield
    finally:
        os.chdir(before)


def listed(file_list):
    return [file_list.parent / name for name in file_list.read_text().split()]


def compile_board(folder, top, sources, defines=None, optimise="-O0"):
    unique = {source.name: source for source in sources}.values()
    flags = [f"-D{name}={value}" for name, value in (defines or {}).items()]
    command = [
        "verilator",
        "--cc",
        "--exe",
        "--build",
        "--assert",
        "-Wno-fatal",
        "-Wno-lint",
        *flags,
    ]
    command += ["--top-module", top, "--prefix", "Vboard", "-Mdir", folder, "-o", "board.so"]
    command += ["-CFLAGS", " ".join(["-fPIC", *flags]), "-LDFLAGS", "-shared -Wl,-Bsymbolic"]
    command += ["-MAKEFLAGS", f"OPT_FAST={optimise} OPT_GLOBAL=-O0 VM_PARALLEL_BUILDS=0"]
    command += ["-MAKEFLAGS", "CXX=g++ LINK=g++"]  # as the C++ example, which links with it
    result = subprocess.run([*command, *unique], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return folder / "board.so"


def compile_card(folder, build, shell, stream=False, optimise="-O0"):
    """From a build folder's shell/ and rtl/."""
    sources = [*listed(build / "shell" / "shell.f"), *listed(build / "rtl" / "core.f")]
    widths = {
        "BUS_BITS": shell.bus_bits,
        "IN_BITS": shell.input.bits,
        "OUT_BITS": shell.output.bits,
    }
    sources += [BOARDS / "card.sv", BOARDS / "card.cpp"]
    return compile_board(
        folder, "board", sources, widths | ({"STREAM": 1} if stream else {}), optimise
    )


def compile_serial_board(folder, top, identity, core, optimise="-O2"):
    """What is simulated is Yosys's reading of `top`, since that is what goes into a bitstream."""
    shutil.copytree(top, folder)
    shutil.copyfile(BOARDS / "wf_pll.sv", folder / "wf_pll.sv")
    shutil.copyfile(identity, folder / "identity.mem")
    shutil.copyfile(next(f for f in core if f.name.endswith("_core.sv")), folder / "ports.sv")
    script = [
        "read_verilog -sv -lib ports.sv",
        f"read_verilog -sv -defer {' '.join((top / 'top.f').read_text().split())}",
        "hierarchy -check -top wf_board; proc; setattr -mod -unset keep_hierarchy; flatten",
        "opt -purge; write_verilog -noattr netlist.v",
    ]
    subprocess.run(["yosys", "-q", "-p", "; ".join(script)], cwd=folder, check=True)
    sources = [folder / "netlist.v", *core, BOARDS / "serial.cpp"]
    return compile_board(folder / "compiled", "wf_board", sources, optimise=optimise)


class Channel(ctypes.Structure):
    _fields_ = [(name, c_uint64) for name in ("address", "left", "moved")]


class Knobs(ctypes.Structure):
    _fields_ = (
        ("memory", c_void_p),
        *((name, c_uint64) for name in ("size", "latency", "frozen", "uncalibrated")),
        *((name, Channel) for name in ("send", "receive")),
    )


class Card:
    """Time passes only when the host does something. `roms` is the folder with every .mem file."""

    def __init__(self, library, roms, latency=100):
        self._library = ctypes.CDLL(str(library))
        self._library.create.restype = c_void_p
        self._library.read_register.restype = c_uint32
        self.memory = np.zeros(64 << 20, np.uint8)
        self.knobs = Knobs(self.memory.ctypes.data, len(self.memory), latency)
        with inside(roms):
            self._card = c_void_p(self._library.create(ctypes.byref(self.knobs)))
        self.writes = []

    def run(self, cycles):
        self._library.run(self._card, c_uint64(cycles))

    def read(self, offset):
        self.run(20)
        return self._library.read_register(self._card, offset)

    def write(self, offset, value):
        self.writes.append((offset, value))
        self._library.write_register(self._card, offset, c_uint32(value))

    def at(self, address, size):
        assert 0 <= address - MEMORY_ADDRESS <= len(self.memory) - size
        return self.memory[address - MEMORY_ADDRESS :][:size]


class SerialBoard:
    def __init__(self, library, roms, cycles_per_bit):
        self._library = ctypes.CDLL(str(library))
        self._library.create.restype = c_void_p
        with inside(roms):
            self._board = c_void_p(self._library.create(c_double(cycles_per_bit)))

    def send(self, data):
        self._library.send_bytes(self._board, bytes(data), len(data))

    def receive(self, size):
        """Fewer bytes if the line falls silent."""
        data = ctypes.create_string_buffer(size)
        count = self._library.receive_bytes(self._board, data, size)
        return data.raw[:count]

    def press_reset(self):
        self._library.press_reset(self._board)

    @property
    def leds(self):
        return self._library.leds(self._board)
