"""Finds the array of a project's build folder, for `winoforge.numpy.connect`."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from pydantic import ValidationError

from winoforge.engines.verilate import PROGRAM
from winoforge.errors import WinoforgeError
from winoforge.flows.boards import open_board
from winoforge.host.array import array_hardware, check_simulator
from winoforge.host.consistency import check_folder, check_part
from winoforge.ir.integer import Integers
from winoforge.library.devices import Emulated, Simulated
from winoforge.library.model import LibraryPlan
from winoforge.runtime.array.device import Device, Work
from winoforge.runtime.library.opening import Found, on_board

_SOFTWARE = ("emulator", "sim")


class _BuiltSimulator(Simulated):
    """It makes sure of the simulator at each call, since a build may have replaced it."""

    def __init__(self, folder: Path, plan: LibraryPlan) -> None:
        super().__init__(plan.shape, plan.memory, folder / PROGRAM)
        self._folder = folder
        check_part(folder, "sim", "verilate")
        check_simulator(folder, self.shape)

    def run(self, work: Iterable[Work]) -> Iterator[Integers]:
        try:
            yield from super().run(work)
        finally:
            check_simulator(self._folder, self.shape)


def in_build(folder: Path, on: str | None, device: str | None, timeout: float) -> Found:
    plan, on = _plan(folder), on or _SOFTWARE[0]
    if on in plan.boards:
        own = plan.boards[on]
        hardware = array_hardware(folder, open_board(folder.parent, on), own.clock_mhz)
        return on_board(hardware, own.machine, folder / on, device, timeout)
    if on not in _SOFTWARE:
        raise WinoforgeError(
            f"This build does not run on '{on}'. Choose from "
            f"{', '.join([*_SOFTWARE, *plan.boards])}, "
            "or add the board to 'boards' in project.yaml and run doit."
        )
    if device:
        raise WinoforgeError(f"'device' is for boards, not for '{on}'.")
    array: Device = (
        _BuiltSimulator(folder, plan) if on == "sim" else Emulated(plan.shape, plan.memory)
    )
    return Found(on, plan.machine, lambda: array)


def _plan(folder: Path) -> LibraryPlan:
    check_folder(folder)
    check_part(folder, "plan.json", "plan")
    try:
        return LibraryPlan.load(folder / "plan.json")
    except ValidationError as error:
        raise WinoforgeError(
            f"{folder}: its plan.json is not that of a library. winoforge.numpy needs a project "
            "with `library: {}` in place of `dataset` and `model`. Run doit there."
        ) from error
