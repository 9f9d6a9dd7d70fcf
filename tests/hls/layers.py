"""Draws designs, and builds many of them into one simulator, since compiling is the cost."""

from pathlib import Path

import numpy as np
from hypothesis import given, settings

from tests.networks import designs, designs_for, random_arrays, samples
from winoforge.engines.csim import simulate_layer, trip_faults
from winoforge.engines.cxx import SIM, compile_source, link
from winoforge.engines.headers import stream_output, write_sources
from winoforge.runner.tools import Tool


def drawn(algorithm, count):
    """Hypothesis starts simple and repeats itself with small changes, so most draws are skipped."""
    found = []

    @settings(max_examples=6 * count)
    @given(designs_for(algorithm))
    def collect(design):
        found.append(design)

    collect()
    return found[:: -max(len(found) // count, 1)][:count]


def design_with(layer, algorithm=None, fused_pool=False, **unroll):
    return next(
        design
        for design in designs(layer, algorithm, fused_pool)
        if all(getattr(design.unroll, key) == value for key, value in unroll.items())
    )


def written(job, chosen, arrays=None):
    """The designs under ids of their own, with their arrays. all.cpp includes every one."""
    cases = []
    for number, design in enumerate(chosen):
        design = design.model_copy(update={"id": f"d{number}"})
        own = (
            arrays[number] if arrays else random_arrays(design.layer, np.random.default_rng(number))
        )
        write_sources(job.work / design.id, design, own)
        cases.append((design, own))
    lines = [f'#include "{design.id}/simulate.cpp"\n' for design, _ in cases]
    (job.work / "all.cpp").write_text("".join(lines))
    return cases


def simulator(job):
    compile_source(job, job.work / "all.cpp", job.work / "all.o")
    link(job, [job.work / "all.o"], job.work / "simulate")
    return job.work / "simulate"


def stimuli(design):
    """Random and extreme images for each port. Ports get them in different orders."""
    rng, form = np.random.default_rng(1), design.layer.input_format
    return [
        np.roll(samples((values,), form, rng), 2 * port, axis=0).astype(np.int16)
        for port, values in enumerate(design.input_values)
    ]


def check(program, design, arrays, inputs=None):
    inputs = inputs or stimuli(design)
    output, trips = simulate_layer(program, design, inputs)
    expected = stream_output(design, arrays, inputs).reshape(output.shape)
    np.testing.assert_array_equal(output, expected, err_msg=repr(design))
    assert list(trip_faults(design, trips)) == [], design


def check_all(job, chosen):
    cases = written(job, chosen)
    program = simulator(job)
    for design, arrays in cases:
        check(program, design, arrays)


def replay_simulator(job, objects):
    """The same layers on the queues of replay_queue.cpp."""
    queues = Path(__file__).with_name("replay_queue.cpp")
    job.run("g++", ["-I", SIM, SIM / "main.cpp", queues, *objects, "-o", "replay"])
    return job.work / "replay"


def replay(program, design, inputs, stalls):
    """The program's counts. It fails unless every stage repeats what it gave without overlap."""
    files = [f"in{port}" for port in range(len(inputs))]
    for file, values in zip(files, inputs, strict=True):
        np.concatenate([values, values]).astype(np.int16).tofile(program.with_name(file))
    images = len(inputs[0])
    env = {"WF_IMAGES": str(images)} | ({"WF_STALLS": "1"} if stalls else {})
    arguments = [design.id, 2 * images, "out", *files]
    text = Tool("replay", (str(program),)).run(arguments, program.parent, env)
    return {stage: int(count) for _, stage, count in map(str.split, text.splitlines())}
