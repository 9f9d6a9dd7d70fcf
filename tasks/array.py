"""One array for all layers: its program, its RTL, and their simulation."""

from collections.abc import Iterator
from pathlib import Path

from winoforge.array.files import BENCH, COMPILED, LOGIC, TEMPLATE, core_files
from winoforge.families.table import FAMILIES
from winoforge.runner.step import Step
from winoforge.tasks.context import Context
from winoforge.tasks.plan import plan_params


def steps(context: Context) -> Iterator[Step]:
    yield Step(
        name="plan",
        summary="Size the array, compile the network for it, and emulate the program",
        run="winoforge.array.planner:plan",
        modules=[*context.outline.op_modules(), *FAMILIES.modules()],
        params={**plan_params(context), "reason": context.outline.why_array},
        inputs={"network": Path("build/quantized.npz")},
        outputs=[Path("build/plan.json"), LOGIC, COMPILED],
        packages=["numpy", "simpy"],
        effort=10,
    )
    yield from logic_steps()
    yield Step(
        name="sim",
        summary="Run the RTL and the emulator against the integer reference, and count the cycles",
        run="winoforge.array.sim:sim",
        inputs={
            "compiled": COMPILED,
            "program": Path("build/sim"),
            "vectors": Path("build/vectors.npz"),
        },
        outputs=[Path("build/sim.json")],
        threads=2,
    )


def logic_steps() -> Iterator[Step]:
    """Those that no network changes."""
    yield Step(
        name="core",
        summary="Write the array's SystemVerilog, with wf_core as its top",
        run="winoforge.array.core:core",
        inputs={"logic": LOGIC},
        outputs=[Path("build/rtl")],
        sources=[*core_files(), TEMPLATE],
    )
    yield Step(
        name="verilate",
        summary="Compile the array for simulation",
        run="winoforge.array.core:verilate",
        inputs={"logic": LOGIC, "rtl": Path("build/rtl")},
        outputs=[Path("build/sim")],
        sources=[BENCH],
        tools=["verilator", "g++"],
        effort=60,
    )
