"""Runs in a deployment folder, as on a PYNQ board that has no winoforge and no Pillow."""

import json
import struct
import subprocess
import sys
import zlib
from collections import defaultdict
from pathlib import Path

import numpy

import winoforge.numpy as np
from tests.host.simulated import MEMORY_ADDRESS, Knobs
from tests.host.stand_ins import Pynq
from winoforge import WinoforgeError
from winoforge.runtime import registers as reg
from winoforge.runtime.array import registers as own

HARDWARE = json.loads(Path("accelerator.json").read_text())["hardware"]


class Shell:
    """The shell's registers around the simulated core. tests/array_boards tests its RTL."""

    def __init__(self):
        self.memory, self.frozen = numpy.zeros(1 << 20, numpy.uint8), False
        self.knobs = Knobs()  # for the stand-in's DMA, which an array does not use
        words = struct.unpack("<4I", bytes.fromhex(HARDWARE["identity"]))
        self.values = defaultdict(int, zip((r.offset for r in reg.IDENTITY), words, strict=True))
        self.values[reg.SIGNATURE.offset] = reg.SIGNATURE_VALUE
        self.read = self.values.__getitem__

    def at(self, address, size):
        return self.memory[address - MEMORY_ADDRESS :][:size]

    def write(self, offset, value):
        self.values[offset] = 0 if offset in (reg.RESET.offset, reg.CONTROL.offset) else value
        if offset == reg.CONTROL.offset and not self.frozen:
            self.values[reg.ERRORS.offset] = self.run(lambda register: self.read(register.offset))
            self.values[offset] = reg.CONTROL.mask("ap_done")

    def run(self, get):
        word, count = 2 * HARDWARE["array"]["lanes"], get(reg.BATCH_SIZE)
        program = self.at(get(own.PROGRAM_ADDRESS), get(own.PROGRAM_WORDS) * word)
        if zlib.crc32(program) != get(own.PROGRAM_CRC):
            return own.ERRORS.mask("weights")
        image, result = get(own.IMAGE_STRIDE), get(own.RESULT_STRIDE)
        program.tofile("program")
        self.at(get(reg.IMAGE_ADDRESS_LOW), count * image).tofile("images")
        sizes = get(own.PROGRAM_INSTRUCTION_WORDS), 0, image // word, result // word, 1, 20, 1, 0
        command = [sys.argv[1], "program", "images", "results", *map(str, sizes)]
        self.values[reg.CYCLES_LOW.offset] = sum(
            json.loads(subprocess.check_output(command))["cycles"]
        )
        self.at(get(reg.RESULT_ADDRESS_LOW), count * result)[:] = numpy.fromfile("results", "u1")
        return 0


pynq = sys.modules["pynq"] = Pynq(Shell)
assert Path(np.__file__).parents[1] == Path.cwd()
rng = np.random.default_rng(0)
a, b = rng.integers(-(2**31), 2**31, (2, 3, 9, 9))
signal = rng.integers(-999, 999, 300, np.int16)

with np.connect(".", offload="always") as device:
    assert (np.matmul(a, b) == a @ b).all()
    assert (np.convolve(signal, signal[:20]) == numpy.convolve(signal, signal[:20])).all()
    there = np.acf(signal, 9)
assert abs(there - np.acf(signal, 9)).max() < 1e-12
assert [(call.on, call.cycles > 100) for call in device.calls] == [("pynq-z1", True)] * 3
assert pynq.allocated == 0

with np.connect(".", offload="always", timeout=0.05):
    pynq.card.frozen = True
    try:
        np.dot(a[0], b[0])
    except WinoforgeError as error:
        print(error)
    pynq.card.frozen = False
    assert (np.dot(a[0], b[0]) == a[0] @ b[0]).all()
