"""The `sim` task of an array: its RTL and its emulator against the integer reference."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from winoforge.array.accounts import layer_work
from winoforge.array.compiled import Compiled
from winoforge.array.emulator import emulate
from winoforge.array.model import ArraySimResult
from winoforge.array.simulator import simulate
from winoforge.errors import WinoforgeError
from winoforge.ir.integer import Integers
from winoforge.runner.job import Job
from winoforge.runtime.array.program import picked

# Simulating takes time in proportion to cycles times multipliers. About so many are spent on
# images without stalls, and a third as many with.
_WORK = 1_500_000_000
_CYCLES = 3_000_000
_AGREEMENT = 0.03


def sim(job: Job) -> None:
    compiled = Compiled.load(job.inputs["compiled"])
    program, emulated = compiled.program, compiled.cycles
    with np.load(job.inputs["vectors"]) as vectors:
        inputs, expected = vectors["inputs"], vectors["expected"]
    affordable = min(_WORK // program.shape.multipliers, _CYCLES) // emulated
    # Real images come first, and the hardest made-up ones last.
    rows = np.linspace(0, len(inputs) - 1, min(max(affordable, 2), len(inputs))).round().astype(int)
    steady, stalled = rows[: max(affordable, 1)], rows[-max(affordable // 3, 1) :]

    job.progress(f"images: {len(steady)} without stalls, and {len(stalled)} with")
    simulator = job.inputs["program"] / "wf_sim"
    with ThreadPoolExecutor(job.threads) as pool:
        runs = [
            pool.submit(simulate, simulator, program, inputs[own], compiled.memory, own is stalled)
            for own in (steady, stalled)
        ]
    run = runs[0].result()
    _compare("RTL", picked(run.results, compiled.picks), expected, steady)
    _compare(
        "RTL, under stalls,", picked(runs[1].result().results, compiled.picks), expected, stalled
    )
    outputs = picked(emulate(program, inputs[rows]), compiled.picks)
    _compare("emulator", outputs, expected, rows)

    cycles = run.cycles[-1]
    if abs(emulated / cycles - 1) > _AGREEMENT:
        job.warn(
            f"the RTL takes {cycles:,} cycles an image, where the plan has {emulated:,}. "
            "build/sim.json has each layer's."
        )
    layers = layer_work(compiled, cycles, run.stored, run.multiplied)
    result = ArraySimResult(
        images=len(rows),
        stalled_images=len(stalled),
        mismatches=0,
        cycles_per_image=cycles,
        latency_cycles=cycles,
        emulated_cycles=emulated,
        bottleneck=max(layers, key=lambda layer: layer.cycles).name,
        memory=compiled.memory,
        layers=layers,
    )
    job.output("build/sim.json").write_text(result.model_dump_json(indent=1) + "\n", "utf-8")


def _compare(what: str, outputs: Integers, expected: Integers, rows: Integers) -> None:
    if (wrong := outputs != expected[rows]).any():
        row, score = np.argwhere(wrong)[0]
        raise WinoforgeError(
            f"The array's {what} disagrees with the integer reference on {wrong.sum()} scores, "
            f"first on score {score} of image {rows[row]}. If the sources are unchanged, this is a "
            "fault in winoforge."
        )
