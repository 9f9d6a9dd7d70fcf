"""Whether a project is built as a pipeline or as an array, and what each says of a candidate."""

from collections.abc import Sequence
from functools import partial

from winoforge.array.errors import NotOnArray
from winoforge.array.planner import rough_cycles
from winoforge.config.board import Board
from winoforge.config.hardware import Architecture
from winoforge.config.project import Project
from winoforge.errors import WinoforgeError
from winoforge.network.graph import Network
from winoforge.network.lower import lower_structure
from winoforge.pipeline.planner import DoesNotFit, make_plan
from winoforge.quantize.formats import integer_layers
from winoforge.search.candidate import Candidate
from winoforge.search.ladder import Rung
from winoforge.search.rungs import NothingFits, candidates


def buildable(
    network: Network, project: Project, boards: Sequence[Board]
) -> tuple[list[Candidate], Architecture, str | None]:
    """The candidates, their architecture, and why that is the array if nobody asked for it."""

    def as_(architecture: Architecture) -> list[Candidate]:
        return candidates(network, project.search, partial(_planned, project, boards, architecture))

    if asked := project.hardware.architecture:
        return as_(asked), asked, None
    try:
        return as_("pipeline"), "pipeline", None
    except NothingFits as too_large:
        try:
            return as_("array"), "array", too_large.reason.partition(". ")[0]
        except NothingFits as error:
            raise WinoforgeError(f"{too_large}\nNor can it be an array. {error.reason}") from error


def _planned(
    project: Project, boards: Sequence[Board], architecture: Architecture, rung: Rung
) -> Candidate:
    network, hardware = rung.network, project.hardware
    layers = integer_layers(lower_structure(network), project.quantize)
    try:
        if architecture == "array":
            cycles = rough_cycles(layers, network.input_shape, hardware, boards)
        else:
            cycles = make_plan(layers, hardware, boards).cycles_per_image
    except (DoesNotFit, NotOnArray) as error:
        return Candidate(rule=rung.rule, network=network, unusable=str(error))
    return Candidate(rule=rung.rule, network=network, cycles=cycles)
