"""How long a call would take on this host's CPU, and on the array with all that goes with it."""

from __future__ import annotations

import timeit
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from winoforge.runtime.library.autocorrelation import acf
from winoforge.runtime.library.calls import Request
from winoforge.runtime.library.forms import Form, Method
from winoforge.runtime.library.machine import Machine, ceil_div
from winoforge.runtime.library.planning import Plan, plan_product
from winoforge.runtime.library.tiling import Tiling, program_of

# The host's work, in copies of one value. benchmarks/library.py checks the estimates.
_FOR_AN_OPERAND = (1, 12)  # for each integer or float: to find and cut its limbs
_FOR_A_FIELD = 2  # of an image or a result: to lay it out, and to hand it over
_FOR_A_SUM = 2  # of each product of limbs: to add it to the result
# And in instructions that it could have compiled in the time.
_FOR_A_CALL, _FOR_A_RUN, _FOR_AN_EXACT_VALUE = 10, 5, 0.04


class Step(NamedTuple):
    """A product of two limbs, for each member of a stack."""

    plan: Plan
    members: int


def best_way(form: Form, fields: int, machine: Machine) -> tuple[Method, Plan]:
    methods = form.methods(machine.shape)
    ways = ((method, plan_product(method.product, fields, machine)) for method in methods)
    return min(ways, key=lambda way: way[1].burden)


class Host:
    """This host's speeds. Each is measured on a small example when it is first wanted."""

    def __init__(self, machine: Machine) -> None:
        self._shape = machine.shape
        self._rates: dict[tuple[str, np.dtype[Any]], float] = {}

    def mac_seconds(self, function: str, dtype: np.dtype[Any]) -> float:
        """Of NumPy. Its integer loops slow down on larger operands, so this favours the CPU."""
        if (function, dtype) not in self._rates:
            if function == "acf":
                signal = np.arange(16384).astype(dtype)
                seconds = _seconds(partial(acf, signal, 63)) / (64 * len(signal))
            elif function in ("correlate", "convolve"):
                signal, taps = np.zeros(2047, dtype), np.zeros(1024, dtype)
                seconds = _seconds(partial(np.correlate, signal, taps)) / 1024**2
            else:
                size = 256 if dtype in (np.float32, np.float64) else 96  # BLAS takes these two
                a, b = np.ones((2, size, size), dtype)
                seconds = _seconds(partial(getattr(np, function), a, b)) / size**3
            self._rates[function, dtype] = seconds
        return self._rates[function, dtype]

    @cached_property
    def copy_seconds(self) -> float:
        """To copy a value to another place in its array."""
        values = np.ones((48, 256, 8), np.int16)
        return _seconds(values.swapaxes(0, 1).copy) / values.size

    @cached_property
    def instruction_seconds(self) -> float:
        tiling = Tiling(self._shape, 1, 1, 1, 1, 0, 1, 1, 6, 1, 1)
        return _seconds(partial(program_of.__wrapped__, tiling)) / tiling.instructions


class Costs:
    """All in seconds."""

    def __init__(self, machine: Machine, host: Host) -> None:
        self._machine, self.host = machine, host

    def on_cpu(self, function: str, request: Request) -> float:
        return request.cpu_work * self.host.mac_seconds(function, request.cpu_type)

    def least_on_array(self, request: Request) -> float:
        """Whatever the values are. It spares a small call the time that planning takes."""
        shape, form = self._machine.shape, request.form
        cycles = form.macs / (shape.filters * shape.lanes)
        return self._total(request, cycles, request.values // 2 + form.size, 1, 1)

    def on_array(self, request: Request, steps: Sequence[Step]) -> float:
        cycles = sum(plan.cycles * members for plan, members in steps)
        fields = sum(plan.words * members for plan, members in steps) * self._machine.shape.lanes
        runs = sum(plan.blocks * ceil_div(members, plan.images) for plan, members in steps)
        return self._total(request, cycles, fields, runs, len(steps))

    def compiling(self, tiling: Tiling) -> float:
        sending = tiling.program_bytes / self._machine.link_bytes_per_second
        return tiling.instructions * self.host.instruction_seconds + sending

    def _total(self, request: Request, cycles: float, fields: int, runs: int, steps: int) -> float:
        """It counts nothing as overlapped, since a call of one run has no overlap."""
        machine, host = self._machine, self.host
        copies = request.values * _FOR_AN_OPERAND[request.dtype.kind == "f"] + fields * _FOR_A_FIELD
        copies += request.form.size * steps * _FOR_A_SUM
        python = _FOR_A_CALL + runs * _FOR_A_RUN + request.exact_values * _FOR_AN_EXACT_VALUE
        return (
            cycles / (machine.clock_mhz * 1e6)
            + 2 * fields / machine.link_bytes_per_second
            + copies * host.copy_seconds
            + python * host.instruction_seconds
        )


def _seconds(function: Callable[[], object]) -> float:
    return min(timeit.repeat(function, number=1, repeat=4))
