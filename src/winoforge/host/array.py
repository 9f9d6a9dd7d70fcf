"""A build's program, on the emulator or on the array's simulated RTL."""

from pathlib import Path

from winoforge.array.compiled import Compiled
from winoforge.array.emulator import emulate
from winoforge.array.files import COMPILED, LOGIC
from winoforge.array.logic import Logic
from winoforge.array.simulator import simulate
from winoforge.engines.identity import checked_identity
from winoforge.engines.verilate import PROGRAM
from winoforge.errors import WinoforgeError
from winoforge.host.consistency import check_part
from winoforge.runtime.array.program import picked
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
        """Any network's build will do, if its array is the same."""
        folder = self._build / PROGRAM.parent
        try:
            fits = checked_identity(folder) and Logic.load(folder / LOGIC.name).shape
        except (OSError, ValueError) as error:
            raise WinoforgeError(
                f"{folder}: is missing, incomplete or altered ({error}). Run `doit sim`."
            ) from error
        if fits != self.compiled.program.shape:
            raise WinoforgeError(f"{folder}: was compiled for another array. Run `doit sim`.")
