"""A build's array: on the emulator, on its simulated RTL, or on a board."""

from pathlib import Path

from winoforge.array.compiled import Compiled
from winoforge.array.emulator import emulate
from winoforge.array.files import COMPILED, LOGIC
from winoforge.array.logic import Logic
from winoforge.array.simulator import simulate
from winoforge.config.board import Board
from winoforge.engines.identity import checked_identity
from winoforge.engines.verilate import PROGRAM
from winoforge.errors import WinoforgeError
from winoforge.host.consistency import check_part
from winoforge.host.describe_array import describe_array
from winoforge.links.identity import logic_identity
from winoforge.links.table import LINKS
from winoforge.runtime.array.program import picked
from winoforge.runtime.array.shape import ArrayShape
from winoforge.runtime.description import Hardware
from winoforge.runtime.layout import Integers


class ArrayProgram:
    def __init__(self, build: Path, digest: str) -> None:
        """`digest` is that of the quantized.npz that was opened."""
        check_part(build, COMPILED.name, "plan")
        self._build, self.compiled = build, Compiled.load(build / COMPILED.name)
        if self.compiled.network != digest:
            raise WinoforgeError(
                f"{build / COMPILED.name}: was made for another quantized.npz. Run `doit plan`."
            )

    def emulate(self, batch: Integers) -> Integers:
        return picked(emulate(self.compiled.program, batch), self.compiled.picks)

    def simulate(self, batch: Integers) -> Integers:
        compiled = self.compiled
        self.check_simulator()
        try:
            run = simulate(self._build / PROGRAM, compiled.program, batch, compiled.memory)
        finally:
            self.check_simulator()  # a build may have replaced it meanwhile
        return picked(run.results, compiled.picks)

    def check_simulator(self) -> None:
        check_simulator(self._build, self.compiled.program.shape)


def check_simulator(build: Path, shape: ArrayShape) -> None:
    """Any project's build will do, if its array is the same."""
    folder = build / PROGRAM.parent
    try:
        fits = checked_identity(folder) and Logic.load(folder / LOGIC.name)
    except (OSError, ValueError) as error:
        raise WinoforgeError(
            f"{folder}: is missing, incomplete or altered ({error}). Run `doit sim`."
        ) from error
    if fits != Logic(shape=shape):
        raise WinoforgeError(f"{folder}: was compiled for another array. Run `doit sim`.")


def array_hardware(build: Path, board: Board, clock_mhz: float) -> Hardware:
    """The build's logic on this board, with no program."""
    link = board.memory and LINKS[board.link].for_array(board)
    if not (board.memory and link):
        raise WinoforgeError(f"{board.name}: has no memory that its link lets an array use.")
    check_part(build, LOGIC.name, "plan")
    check_part(build, "rtl", "core")
    identity = logic_identity(build / LOGIC.name, build / "rtl")
    shape, deployment = Logic.load(build / LOGIC.name).shape, link.deployment(board, clock_mhz)
    return describe_array(board.name, deployment, shape, identity, board.memory.megabytes)
