"""The `sim` task of a library: calls on its RTL, against NumPy."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from winoforge.errors import WinoforgeError
from winoforge.library.devices import Simulated
from winoforge.library.model import LibraryPlan, LibrarySimResult, Work
from winoforge.library.works import Trial, trials
from winoforge.runner.job import Job
from winoforge.runtime.library import autocorrelation, calls
from winoforge.runtime.library.offloader import Offloader, route

_FUNCTIONS: dict[str, tuple[Callable[..., Any], Callable[..., Any]]] = {
    "dot": (calls.dot, np.dot),
    "convolve": (calls.convolve, np.convolve),
    "acf": (autocorrelation.request, autocorrelation.acf),
}
_ACF_ERROR = 1e-12  # the CPU adds floats, where the array's sums are exact


def sim(job: Job) -> None:
    plan, simulator = LibraryPlan.load(job.inputs["plan"]), job.inputs["program"] / "wf_sim"
    works = []
    for trial in trials(plan.shape, job.params["seed"]):
        job.progress(trial.name)
        steady, _ = (
            _checked(trial, plan, Simulated(plan.shape, plan.memory, simulator, stalls))
            for stalls in (False, True)
        )
        works.append(steady)
    result = LibrarySimResult(mismatches=0, memory=plan.memory, works=tuple(works))
    job.output("build/sim.json").write_text(result.model_dump_json(indent=1) + "\n", "utf-8")


def _checked(trial: Trial, plan: LibraryPlan, array: Simulated) -> Work:
    parse, on_cpu = (partial(each, *trial.arguments) for each in _FUNCTIONS[trial.function])
    with Offloader("sim", plan.machine, lambda: array, "always") as device:
        got, expected = route(trial.function, parse, on_cpu), on_cpu()
    assert device.cycles, device.calls
    right = abs(got - expected) <= _ACF_ERROR if trial.function == "acf" else got == expected
    if not right.all():
        raise WinoforgeError(
            f"The array's RTL disagrees with NumPy on {(~right).sum():,} values of {trial.name}. "
            "If the sources are unchanged, this is a fault in winoforge."
        )
    return Work(name=trial.name, macs=parse().form.macs, cycles=device.cycles)
