"""Decides where each call runs, runs it there, and keeps the record."""

from __future__ import annotations

import os
import threading
import warnings
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from winoforge.runtime.array.device import Device
from winoforge.runtime.errors import WinoforgeError
from winoforge.runtime.library import blocks
from winoforge.runtime.library.calls import Request
from winoforge.runtime.library.costs import Costs, Host, Step, best_way
from winoforge.runtime.library.floats import Declined
from winoforge.runtime.library.machine import Machine
from winoforge.runtime.library.tiling import Tiling

CPU = "cpu"
_KEPT_CALLS = 10_000
_KEPT_TILINGS = 64  # as many as `program_of` keeps
_open: list[Offloader] = []


class Call(NamedTuple):
    function: str
    on: str  # "cpu", or the device's `on`
    reason: str
    cycles: int = 0
    products: int = 0  # of 16-bit limbs, each the size of the whole call


class Offloader:
    """What `connect` returns. It takes this process's calls until it is closed, or another opens.

    on: where its array is.  cycles: that the array has counted so far.
    calls: the latest 10,000, each with where it ran and why.
    """

    def __init__(
        self,
        on: str,
        machine: Machine,
        open_array: Callable[[], Device],
        offload: str = "auto",
        tolerance: float | None = None,
        fallback: bool = False,
    ) -> None:
        self.on, self.cycles = on, 0
        self._machine, self._costs = machine, Costs(machine, Host(machine))
        self._always, self._tolerance, self._fallback = offload == "always", tolerance, fallback
        self._calls: deque[Call] = deque(maxlen=_KEPT_CALLS)
        self._debts: dict[Tiling, float] = {}  # what is not yet made up for, of its compiling
        self._lock, self._process = threading.Lock(), os.getpid()
        self._array: Device | None = None
        self._gone = "the device is closed"
        try:
            self._array = open_array()
        except WinoforgeError as error:
            self._give_up(error, depth=4)
        _open.append(self)

    @property
    def calls(self) -> list[Call]:
        return list(self._calls)

    def close(self) -> None:
        with self._lock:
            if self in _open:
                _open.remove(self)
            array, self._array = self._array, None
            if array:
                array.close()

    def __enter__(self) -> Offloader:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        there = sum(call.on != CPU for call in self.calls)
        return f"<array on {self.on}: {there} of {len(self._calls)} calls, {self.cycles:,} cycles>"

    def _call(self, name: str, parse: Callable[[], Request], on_cpu: Callable[[], Any]) -> Any:
        try:
            try:
                request = parse()
            except (TypeError, ValueError) as error:
                raise Declined("NumPy refuses the call") from error
            return self._offload(name, request)
        except Declined as declined:
            reason = str(declined)
        self._calls.append(Call(name, CPU, reason))
        return on_cpu()

    def _offload(self, name: str, request: Request) -> Any:
        if self._array is None:
            raise Declined(self._gone)
        if request.dtype.kind == "f" and self._tolerance is None:
            raise Declined("floats need a tolerance")
        if not self._always:
            cpu, least = self._costs.on_cpu(name, request), self._costs.least_on_array(request)
            if cpu <= least:
                raise Declined(f"the CPU is faster: {_time(cpu)} against at least {_time(least)}")
        product, finish = request.prepare(self._tolerance or 0)
        ways = {
            pair.fields: best_way(request.form, pair.fields, self._machine)
            for pair in product.pairs
        }
        steps = [Step(ways[pair.fields][1], ways[pair.fields][0].members) for pair in product.pairs]
        with self._lock:
            array = self._array
            if array is None:
                raise Declined(self._gone)
            reason = 'offload is "always"' if self._always else self._weigh(name, request, steps)

            def multiply(fields: int, left: blocks.Limb, right: blocks.Limb) -> blocks.Sums:
                method, plan = ways[fields]
                return method.apply(partial(blocks.multiply, array, plan), left, right)

            before = self.cycles
            try:
                sums = product.compute(multiply)
            except WinoforgeError as error:
                self._give_up(error, depth=6)
                raise Declined(self._gone) from error
            finally:
                self.cycles = array.cycles
            self._calls.append(Call(name, self.on, reason, self.cycles - before, len(steps)))
        return finish(sums)

    def _weigh(self, name: str, request: Request, steps: list[Step]) -> str:
        """Gives the reason for using the array, or declines.

        A program is compiled once, so one call may not pay for it where several would. Each call
        that is declined only for that counts its loss against the cost of compiling.
        """
        cpu, array = self._costs.on_cpu(name, request), self._costs.on_array(request, steps)
        if cpu <= array:
            raise Declined(f"the CPU is faster: {_time(cpu)} against {_time(array)}")
        debts = {
            tiling: self._debts.pop(tiling, self._costs.compiling(tiling))
            for tiling in dict.fromkeys(step.plan.tiling for step in steps)
        }
        debt = sum(debts.values())
        share = max(1 - (cpu - array) / debt, 0) if debt else 0
        self._debts.update({tiling: each * share for tiling, each in debts.items()})
        for tiling in list(self._debts)[:-_KEPT_TILINGS]:
            del self._debts[tiling]
        if share:
            raise Declined(
                f"the CPU is faster this time: {_time(cpu)} against {_time(array)}, "
                f"and {_time(debt)} for a new program"
            )
        return f"the array is faster: {_time(array)} against {_time(cpu)}"

    def _give_up(self, error: WinoforgeError, depth: int) -> None:
        if not self._fallback:
            raise error
        message = f"Running on the CPU, not on {self.on}. {error}"
        warnings.warn(message, RuntimeWarning, stacklevel=depth)
        array, self._array, self._gone = self._array, None, f"the board failed: {error}"
        if array:
            with suppress(WinoforgeError):
                array.close()


def route(name: str, parse: Callable[[], Request], on_cpu: Callable[[], Any]) -> Any:
    """A forked process has its parent's connection, but must not use it."""
    for offloader in _open[-1:]:
        if offloader._process == os.getpid():
            return offloader._call(name, parse, on_cpu)
    return on_cpu()


def _time(seconds: float) -> str:
    return f"about {float(f'{seconds * 1e3:.2g}'):g} ms"
