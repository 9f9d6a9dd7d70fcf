"""The array's memory port against independent models of AXI. test_simulated.py runs these."""

import cocotb
from cocotb.triggers import ClockCycles

from tests.array_boards import bench as own
from tests.array_boards.bench import MISPLACED, READ_ERROR, UNSOUND, WEIGHTS, WRITE_ERROR, Bench
from tests.array_boards.small import IDENTITY
from tests.shell import bench as common
from tests.shell.bench import CONTROL, DONE_COUNT, ERRORS, RESET, START

test = cocotb.test(timeout_time=100_000)


@test
async def random_stalls_change_no_bit(top):
    bench = await Bench.start(top)
    await bench.load()
    for seed, images in enumerate([(0,), (1,), (2, 3)]):
        bench.stall(seed)
        await bench.run(*images)
    assert set(bench.scratch) & set(bench.memory.writes) & set(bench.memory.reads)


@test
async def a_refused_access_ends_the_batch_and_the_next_is_right(top):
    bench = await Bench.start(top, seed=4)
    await bench.load()
    await bench.run(0)
    reads, writes = bench.memory.broken_reads, bench.memory.broken_writes
    await bench.prepare(1, 2)
    cases = [
        (reads, bench.instructions[0], READ_ERROR, 0),
        (reads, bench.instructions[37], READ_ERROR, 0),
        (reads, bench.weights[-1], READ_ERROR, 0),
        (reads, bench.scratch[3], READ_ERROR, 0),
        (writes, bench.scratch[1], WRITE_ERROR, 0),
        (writes, bench.results[0][-1], WRITE_ERROR, 0),
        (reads, bench.images[1][5], READ_ERROR, 1),
    ]
    for broken, address, error, done in cases:
        broken.add(address)
        assert await bench.attempt() == error
        assert await bench.get(DONE_COUNT) == done
        broken.clear()
        if address in (bench.instructions[37], bench.scratch[1], bench.images[1][5]):
            await bench.run(3)
            await bench.prepare(1, 2)


def moments(bench):
    """In the check, in the first layer's reads, in a write burst, and in the second layer."""
    memory = bench.memory
    return [
        lambda: len(memory.reads) > 20,
        lambda: bench.images[0][9] in memory.reads,
        lambda: len(memory.writes) > 2,
        lambda: bench.scratch[2] in memory.reads,
    ]


@test
async def a_reset_by_the_host_waits_for_the_bus_and_the_next_batch_is_right(top):
    bench = await Bench.start(top, seed=5)
    await bench.load()
    for number, reached in enumerate(moments(bench)):
        await bench.prepare(number)
        await bench.set(CONTROL, START)
        await bench.until(reached)
        for name in ("r", "w"):
            bench.channels[name].clear_pause_generator()
            bench.channels[name].pause = True
        await bench.set(RESET, 1)
        await ClockCycles(bench.clock, 30)
        assert bench.open or number == 3
        assert await bench.get(RESET) or not bench.open
        bench.stall(number)
        while await bench.get(RESET):
            pass
        traffic = len(bench.memory.reads), len(bench.memory.writes)
        assert bench.open == 0
        assert await bench.get(CONTROL) == common.IDLE
        assert await bench.get(WEIGHTS) == 1
        await ClockCycles(bench.clock, 50)
        assert traffic == (len(bench.memory.reads), len(bench.memory.writes))
        await bench.run(number + 4)


@test
async def a_reset_of_the_chip_in_mid_layer_leaves_nothing_behind(top):
    bench = await Bench.start(top, seed=6)
    await bench.load()
    for number, reached in enumerate(moments(bench)[::2]):
        await bench.prepare(number)
        await bench.set(CONTROL, START)
        await bench.until(reached)
        await bench.power_on_reset()
        assert await bench.attempt() == MISPLACED | UNSOUND
        await bench.load()
        await bench.run(number + 4)


@test
async def nothing_runs_unless_the_program_is_whole(top):
    bench = await Bench.start(top)
    await bench.load()
    await bench.prepare(0)
    words = bench.memory.words
    for address in (bench.stored[0], bench.stored[-1]):
        sound, words[address] = words[address], bytes([words[address][0] ^ 4]) + words[address][1:]
        assert await bench.attempt() == UNSOUND
        words[address] = sound
    bench.memory.broken_reads.add(bench.stored[30])
    assert await bench.attempt() == UNSOUND | READ_ERROR
    bench.memory.broken_reads.clear()
    assert await bench.get(WEIGHTS) == 1
    assert set(bench.memory.reads) == set(bench.stored) and not bench.memory.writes

    await bench.run()
    assert await bench.get(WEIGHTS) == 0
    assert bench.memory.reads == list(bench.stored)
    await bench.run()
    assert not bench.memory.reads
    for register in (own.PROGRAM, own.INSTRUCTION_WORDS, own.WORDS, own.CRC):
        await bench.set(register, await bench.get(register))
        assert await bench.get(WEIGHTS) == 1
        await bench.run()


@test
async def a_bad_address_or_size_touches_no_memory(top):
    bench = await Bench.start(top)
    await bench.load()
    await bench.prepare(0)
    odd = (common.IMAGE, common.RESULT, own.PROGRAM, own.IMAGE_STRIDE, own.RESULT_STRIDE)
    cases = [(register, await bench.get(register) + 2, MISPLACED) for register in odd]
    cases += [(common.IMAGE + 4, 1, MISPLACED), (common.RESULT + 4, 8, MISPLACED)]
    cases += [(common.RESULT, 0, MISPLACED), (own.INSTRUCTION_WORDS, 0, UNSOUND)]
    cases += [(own.WORDS, len(bench.instructions) - 1, UNSOUND), (own.WORDS, 1 << 30, UNSOUND)]
    for register, value, error in cases:
        right = await bench.get(register)
        await bench.set(register, value)
        assert await bench.attempt() == error
        await bench.set(register, right)
    assert not bench.memory.reads and not bench.memory.writes


@test
async def a_batch_keeps_what_it_started_with_and_ends_with_an_interrupt(top):
    bench = await Bench.start(top)
    assert await bench.get(common.SIGNATURE) == 0x57460001
    assert (await bench.host.read(common.IDENTITY, 16)).data == IDENTITY
    await bench.load()
    await bench.run()
    await bench.prepare(0, 1)
    await bench.set(common.GIE, 1)
    await bench.set(common.IER, 1)
    await bench.set(CONTROL, START)
    began = cocotb.simtime.get_sim_time()
    for register in (*range(own.PROGRAM, own.PROGRESS, 4), common.IMAGE, common.RESULT):
        await bench.set(register, 0x100)
    await bench.set(common.BATCH, 9)
    assert await bench.get(CONTROL) == START and not top.interrupt.value
    await bench.until(lambda: top.interrupt.value)
    cycles = (cocotb.simtime.get_sim_time() - began) / 2
    assert abs(await bench.get(common.CYCLES) - cycles) < 6
    assert await bench.get(ERRORS) == await bench.get(WEIGHTS) == 0
    assert await bench.get(own.PROGRESS) > 0
    await bench.check()
