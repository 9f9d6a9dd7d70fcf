"""A project's build folder, as the host runtime reads it."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from math import prod
from pathlib import Path

from winoforge.data.store import Dataset
from winoforge.engines.csim import run_csim
from winoforge.engines.sim import run_sim
from winoforge.errors import WinoforgeError
from winoforge.flows.boards import open_board
from winoforge.host.consistency import check_part
from winoforge.host.describe import describe_hardware, describe_model
from winoforge.ir.integer import IntNetwork
from winoforge.links.table import LINKS
from winoforge.pipeline.model import Plan
from winoforge.quantize.reference import run_network
from winoforge.runtime.description import Hardware
from winoforge.runtime.layout import Integers
from winoforge.runtime.transport import Transport

BATCH_VALUES = 1 << 22


class Software(Transport):
    def __init__(self, function: Callable[[Integers], Integers], values: int) -> None:
        self.batch_size = max(BATCH_VALUES // values, 1)
        self._function = function

    def run(self, batches: Iterable[Integers]) -> Iterator[Integers]:
        return map(self._function, batches)

    def close(self) -> None:
        pass


class Build:
    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise WinoforgeError(
                f"{folder}: there is no such folder. Run `doit` in the project first."
            )
        if (folder / "project.yaml").is_file():
            raise WinoforgeError(f"{folder}: is the project. Open its folder build/ instead.")
        self._folder = folder
        self._quantized = folder / "quantized.npz"
        check_part(folder, "quantized.npz", "quantize")
        for name in ("dataset.json", "preprocessing.json"):
            check_part(folder, f"data/{name}", "data")
        self._network = IntNetwork.load(self._quantized)
        self.model = describe_model(self._network.graph, Dataset.open(folder / "data"))

    def software(self, name: str) -> Transport:
        values = prod(self._network.graph.input_shape)
        if name == "reference":
            return Software(partial(run_network, self._network), values)
        simulate = run_csim if name == "csim" else run_sim
        check_part(self._folder, name, name)
        stamp = _stamp(self._folder / name)

        def run(batch: Integers) -> Integers:
            if _stamp(self._folder / name) != stamp:
                raise WinoforgeError(f"{self._folder}: has been built again. Open it again.")
            return simulate(self._folder, batch)

        return Software(run, values)

    def hardware(self, name: str) -> Hardware:
        check_part(self._folder, "plan.json", "plan")
        plan = Plan.load(self._folder / "plan.json")
        if name not in plan.boards:
            raise WinoforgeError(
                f"This build does not run on '{name}'. Choose from "
                f"{', '.join(['reference', 'csim', 'sim', *plan.boards])}, "
                "or add the board to 'boards' in project.yaml and run doit."
            )
        board, mhz = open_board(self._folder.parent, name), plan.boards[name].clock_mhz
        deployment = LINKS[board.link].deployment(board, mhz)
        return describe_hardware(name, mhz, deployment, plan.pipeline, self._quantized)


def _stamp(folder: Path) -> list[int]:
    return sorted(file.stat().st_mtime_ns for file in folder.glob("*"))
