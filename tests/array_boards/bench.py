"""cocotbext-axi's models on both ports of the array's shell.

Offsets are written out from the manual, not taken from the product.
"""

import itertools
import logging
import random
import zlib

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge
from cocotbext import axi

from tests.array_boards.small import example
from tests.shell.bench import BATCH, CONTROL, DONE, DONE_COUNT, ERRORS, IMAGE, RESULT, START
from winoforge.runtime.array.program import picked

WEIGHTS = 0x58
PROGRAM, INSTRUCTION_WORDS, WORDS, CRC, IMAGE_STRIDE, RESULT_STRIDE, PROGRESS = range(0x70, 0x8C, 4)
READ_ERROR, WRITE_ERROR, MISPLACED, UNSOUND = 1, 2, 4, 16
WORD = 4
OFFERS = {"ar": ("addr", "len"), "aw": ("addr", "len"), "w": ("data", "last")}


class Memory:
    """Words by address. What is not allowed, or is broken, gets SLVERR and changes nothing."""

    def __init__(self):
        self.words, self.writable = {}, set()
        self.broken_reads, self.broken_writes = set(), set()
        self.reads, self.writes = [], []

    def store(self, address, data, writable=False):
        places = range(address, address + len(data), WORD)
        self.words.update((at, data[at - address :][:WORD]) for at in places)
        if writable:
            self.writable.update(places)
        return places

    async def read(self, address, length):
        self.reads.append(address)
        assert address not in self.broken_reads
        return self.words[address]

    async def write(self, address, data):
        self.writes.append(address)
        assert address in self.writable and address not in self.broken_writes
        self.words[address] = bytes(data)


class Bench:
    def __init__(self, top):
        self.top, self.clock = top, top.ap_clk
        logging.getLogger("cocotb." + top._name).setLevel(logging.ERROR)
        timing = (self.clock, top.ap_rst_n, False)
        self.memory = Memory()
        self.host = axi.AxiLiteMaster(axi.AxiLiteBus.from_prefix(top, "s_axi_control"), *timing)
        bus = axi.AxiBus.from_prefix(top, "m_axi_gmem")
        port = axi.AxiSlave(bus, *timing[:2], self.memory, reset_active_level=False)
        write, read = port.write_if, port.read_if
        self.channels = {"aw": write.aw_channel, "w": write.w_channel, "b": write.b_channel}
        self.channels |= {"ar": read.ar_channel, "r": read.r_channel}
        for channel in self.channels.values():
            channel.queue_occupancy_limit = 40  # the model's own 2 would let little be outstanding
        self.open = 0  # bursts that were taken and are not yet answered
        self.example = example()

    @classmethod
    async def start(cls, top, seed=None):
        top.ap_rst_n.value, top.memory_calibrated.value = 0, 1
        Clock(top.ap_clk, 2, impl="gpi").start()
        await ClockCycles(top.ap_clk, 3)
        bench = cls(top)
        await bench.power_on_reset()
        cocotb.start_soon(bench._watch())
        if seed is not None:
            bench.stall(seed)
        return bench

    def stall(self, seed):
        """Each channel gets its own share of single stalls, and a long one now and then."""
        coin = random.Random(seed)
        for channel in self.channels.values():
            share, length = coin.choice([0.1, 0.3, 0.6]), coin.randrange(150, 250)
            pattern = [coin.random() < share for _ in range(length)] + [True] * coin.randrange(60)
            channel.set_pause_generator(itertools.cycle(pattern))

    async def power_on_reset(self):
        self.top.ap_rst_n.value = 0
        await ClockCycles(self.clock, 2)
        self.top.ap_rst_n.value = 1
        await ClockCycles(self.clock, 2)

    async def _watch(self):
        """AXI's rule that an offer stands, unchanged, until it is taken."""
        pins = {pin._name.removeprefix("m_axi_gmem_"): pin for pin in self.top}
        offers = {}
        while True:
            await RisingEdge(self.clock)
            if not self.top.ap_rst_n.value:
                offers, self.open = {}, 0
                continue
            for name, fields in OFFERS.items():
                earlier = offers.pop(name, None)
                if not pins[f"{name}valid"].value:
                    assert earlier is None, name
                    continue
                payload = [pins[name + field].value for field in fields]
                assert earlier in (None, payload), name
                if not pins[f"{name}ready"].value:
                    offers[name] = payload
                elif name != "w":
                    self.open += 1
            for ending in (("rvalid", "rlast", "rready"), ("bvalid", "bready")):
                self.open -= all(pins[name].value for name in ending)

    async def get(self, offset):
        return await self.host.read_dword(offset)

    async def set(self, offset, value):
        await self.host.write_dword(offset, value)

    async def load(self, address=0x8000_0FE4):
        """Neither the program nor what follows starts on a burst, and each crosses a page."""
        program = self.example.program
        self.stored = self.memory.store(address, program.stored)
        self.instructions = self.stored[: program.instruction_words]
        self.weights = self.stored[program.instruction_words :]
        room = bytes(program.scratch_words * WORD)
        self.scratch = self.memory.store(self.stored.stop, room, writable=True)
        await self.set(PROGRAM, address)
        await self.set(INSTRUCTION_WORDS, program.instruction_words)
        await self.set(WORDS, len(self.stored))
        await self.set(CRC, zlib.crc32(program.stored))
        await self.set(IMAGE_STRIDE, (program.image_words + 1) * WORD)
        await self.set(RESULT_STRIDE, (program.result_words + 2) * WORD)

    async def prepare(self, *numbers):
        """These of the example's images. A gap that may not be touched follows each."""
        program, self.numbers = self.example.program, list(numbers)
        self.images, self.results = [], []
        for index, image in enumerate(program.image_bytes(self.example.images)[self.numbers]):
            address = 0x9000_0FF8 + index * (program.image_words + 1) * WORD
            self.images.append(self.memory.store(address, image.tobytes()))
            address = 0xF000_0FEC + index * (program.result_words + 2) * WORD
            filler = b"\xa5" * (program.result_words * WORD)
            self.results.append(self.memory.store(address, filler, writable=True))
        self.memory.store(self.scratch.start, b"\x5a" * (len(self.scratch) * WORD))
        await self.host.write_qword(IMAGE, 0x9000_0FF8)
        await self.host.write_qword(RESULT, 0xF000_0FEC)
        await self.set(BATCH, len(numbers))
        self.memory.reads, self.memory.writes = [], []

    async def finish(self):
        """Gives the errors, once the batch has ended with nothing left open on the bus."""
        while not await self.get(CONTROL) & DONE:
            await ClockCycles(self.clock, 20)
        assert self.open == 0
        return await self.get(ERRORS)

    async def attempt(self):
        await self.set(CONTROL, START)
        return await self.finish()

    async def run(self, *numbers):
        await self.prepare(*numbers)
        assert await self.attempt() == 0
        await self.check()

    async def check(self):
        assert await self.get(DONE_COUNT) == len(self.numbers)
        for number, places in zip(self.numbers, self.results, strict=True):
            result = np.frombuffer(b"".join(self.memory.words[at] for at in places), np.int8)
            scores = picked(result[None], self.example.picks)
            assert np.array_equal(scores[0], self.example.scores[number])

    async def until(self, condition):
        while not condition():
            await RisingEdge(self.clock)
