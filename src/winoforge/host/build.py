"""A project's build folder, as the host runtime reads it."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from math import prod
from pathlib import Path

from winoforge.array.model import ArrayPlan, load_plan
from winoforge.data.store import Dataset
from winoforge.engines.identity import LAYOUT, checked_identity, file_digest
from winoforge.engines.weights_file import read_weights
from winoforge.errors import WinoforgeError
from winoforge.flows.boards import open_board
from winoforge.host.array import ArrayProgram, array_hardware
from winoforge.host.consistency import check_folder, check_part
from winoforge.host.contents import check_data, check_vectors
from winoforge.host.describe import describe_hardware, describe_model
from winoforge.host.describe_array import with_program
from winoforge.host.simulation import Simulation
from winoforge.ir.integer import IntNetwork
from winoforge.links.table import LINKS
from winoforge.ops.gaps import without_gaps
from winoforge.pipeline.layout import Pipeline
from winoforge.quantize.reference import run_network
from winoforge.runtime.description import Hardware
from winoforge.runtime.layout import Integers
from winoforge.runtime.transport import Transport
from winoforge.runtime.weights import Weights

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
        check_folder(folder)
        plan = folder / "plan.json"
        if plan.is_file() and b'"library": true' in plan.read_bytes():
            raise WinoforgeError(
                f"{folder}: has an array and no network, so it cannot predict. "
                "Use it through winoforge.numpy."
            )
        self._folder = folder
        self._quantized = folder / "quantized.npz"
        recorded = [
            check_part(folder, "quantized.npz", "quantize"),
            check_part(folder, "data/dataset.json", "data"),
            check_part(folder, "data/preprocessing.json", "data"),
        ]
        self._digest = file_digest(self._quantized)
        self._network = IntNetwork.load(self._quantized)
        dataset = Dataset.open(folder / "data")
        if not all(recorded):
            check_data(folder, dataset, self._network)
        self.model = describe_model(self._network.graph, dataset)

    def software(self, name: str) -> Transport:
        values = prod(self._network.graph.input_shape)
        if name == "reference":
            return Software(partial(run_network, self._network), values)
        if self._is_array():
            return Software(self._on_array(name), values)
        if name == "emulator":
            raise WinoforgeError(
                "Only an array has an emulator, and this build has no plan for one. Choose from "
                "reference, csim and sim, or set hardware.architecture: array and run `doit plan`."
            )
        check_part(self._folder, name, name)
        return Software(Simulation(self._folder, name, self._network, self._digest).run, values)

    def _is_array(self) -> bool:
        plan = self._folder / "plan.json"
        return plan.is_file() and isinstance(load_plan(plan), ArrayPlan)

    def _on_array(self, name: str) -> Callable[[Integers], Integers]:
        if name == "csim":
            raise WinoforgeError(
                "This build is an array, which the C++ engine does not build. Choose from "
                "reference, emulator and sim."
            )
        program = ArrayProgram(self._folder, self._digest)
        if name == "emulator":
            return program.emulate
        program.check_simulator()
        return program.simulate

    def check_vectors(self, name: str, task: str) -> None:
        check_part(self._folder, name, task)
        check_vectors(self._folder / name, self._network)

    def hardware(self, name: str) -> Hardware:
        check_part(self._folder, "plan.json", "plan")
        plan = load_plan(self._folder / "plan.json")
        if name not in plan.boards:
            software = "emulator" if isinstance(plan, ArrayPlan) else "csim"
            raise WinoforgeError(
                f"This build does not run on '{name}'. Choose from "
                f"{', '.join(['reference', software, 'sim', *plan.boards])}, "
                "or add the board to 'boards' in project.yaml and run doit."
            )
        board, mhz = open_board(self._folder.parent, name), plan.boards[name].clock_mhz
        if isinstance(plan, ArrayPlan):
            compiled = ArrayProgram(self._folder, self._digest).compiled
            return with_program(array_hardware(self._folder, board, mhz), compiled, mhz)
        pipeline, layers = plan.pipeline, self._network.graph.layers
        weights = self._weights(pipeline) if pipeline.loaded else None
        planned = {design.layer for design in pipeline.designs}
        own = {layer if layer in planned else without_gaps(layer) for layer in layers}
        if not weights and planned != own:
            raise WinoforgeError(
                f"{self._folder}: plan.json was made for another quantized.npz. Run `doit plan`."
            )
        deployment = LINKS[board.link].deployment(board, mhz)
        return describe_hardware(name, mhz, deployment, pipeline, self._quantized, weights)

    def _weights(self, pipeline: Pipeline) -> Weights:
        check_part(self._folder, "weights", "weights")
        folder = self._folder / "weights"
        try:
            identity, planned = checked_identity(folder), Pipeline.load(folder / LAYOUT)
        except (OSError, ValueError) as error:
            raise WinoforgeError(
                f"{folder}: is incomplete or altered ({error}). Run `doit weights`."
            ) from error
        if not identity or identity.network != self._digest or planned != pipeline:
            raise WinoforgeError(
                f"{folder}: was made for another quantized.npz or plan.json. Run `doit weights`."
            )
        return read_weights(folder)
