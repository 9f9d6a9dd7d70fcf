"""The `plan` task."""

import json
from collections.abc import Mapping, Sequence

from winoforge.config.board import Board
from winoforge.config.hardware import HardwareSettings
from winoforge.errors import WinoforgeError
from winoforge.ir.bundle import Arrays
from winoforge.ir.integer import IntNetwork
from winoforge.kernels.design import Design, save_layer
from winoforge.ops.gaps import with_zeros
from winoforge.pipeline.lighter import crowded, easy_luts
from winoforge.pipeline.model import Fullest, Plan
from winoforge.pipeline.planner import fullest_plan, make_plan
from winoforge.runner.job import Job


def plan(job: Job) -> None:
    """Writes the plan, and a file a layer so that a change stops at the layers that it touches."""
    network = IntNetwork.load(job.inputs["network"])
    hardware = HardwareSettings.model_validate(job.params["hardware"])
    boards = [Board.model_validate(board) for board in job.params["boards"]]
    made = make_plan(network.graph.layers, hardware, boards)
    if hardware.weights == "loadable" and not made.pipeline.loaded:
        raise WinoforgeError(
            "hardware.weights: this network has no trained value to load. Remove the key."
        )
    made = _with_links(made, job.params["link_bytes_per_second"])
    fullest = fullest_plan(network.graph.layers, hardware, boards)
    if fullest and fullest.cycles_per_image < made.cycles_per_image:
        more = Fullest(multipliers=fullest.multipliers, cycles_per_image=fullest.cycles_per_image)
        made = made.model_copy(update={"fullest": more})
    _warn_of_slow_links(job, made, hardware.images_per_second or 0)
    _warn_of_slow_routing(job, made, boards)
    job.output("build/plan.json").write_text(made.model_dump_json(indent=1) + "\n", "utf-8")
    job.output("build/pipeline.json").write_text(made.pipeline.model_dump_json() + "\n", "utf-8")
    if any(board.uram for board in boards):
        job.output("build/uram.json").write_text(json.dumps(_uram_depths(made, boards)), "utf-8")
    for layer in made.layers:
        path = job.output(f"build/layers/{layer.id}/layer.npz")
        arrays = {} if layer.design.layer.loadable else arrays_of(layer.design, network)
        save_layer(path, layer.design, arrays)


def arrays_of(design: Design, network: IntNetwork) -> Arrays:
    """The trained values, in the form of the layer as it is built."""
    arrays = network.arrays.get(design.layer.name, {})
    given = next(layer for layer in network.graph.layers if layer.name == design.layer.name)
    return arrays if given == design.layer else with_zeros(given, arrays)


def _uram_depths(made: Plan, boards: Sequence[Board]) -> dict[str, int]:
    """By part, since boards with the same part share their IP."""
    depths: dict[str, int] = {}
    for board in boards:
        if depth := made.boards[board.name].uram_depth:
            depths[board.part] = min(depth, depths.get(board.part, depth))
    return depths


def _with_links(made: Plan, bytes_per_second: Mapping[str, float | None]) -> Plan:
    """Images go one way while results go the other, so the larger of the two sets the rate."""
    image_bytes = max(port.values * port.field_bits / 8 for port in (made.input, made.output))
    boards = dict(made.boards)
    for name, rate in bytes_per_second.items():
        carried = rate and rate / image_bytes
        boards[name] = boards[name].model_copy(update={"link_images_per_second": carried})
    return made.model_copy(update={"boards": boards})


def _warn_of_slow_links(job: Job, made: Plan, asked: float) -> None:
    for name, fit in made.boards.items():
        if fit.link_images_per_second and fit.link_images_per_second < asked:
            job.warn(
                f"hardware.images_per_second: the core reaches {asked:g} on {name}, but that "
                f"board's link to the host carries at most {fit.link_images_per_second:.3g}."
            )


def _warn_of_slow_routing(job: Job, made: Plan, boards: Sequence[Board]) -> None:
    for board in crowded(made, boards):
        job.warn(
            f"{board.name}: the core takes about {made.boards[board.name].used.lut:,} LUTs, and "
            f"above {easy_luts(board):,} routing gets slow and the clock falls. For less logic, "
            "ask for a lower speed with hardware.images_per_second, and leave hardware.multipliers "
            "out, so that the planner may use multipliers in the place of logic."
        )
