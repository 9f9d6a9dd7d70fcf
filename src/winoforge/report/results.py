"""All that a build found. What a missing tool left unmade is None, or absent from its mapping."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from winoforge.array.model import ArrayPlan, load_plan
from winoforge.config.training import SearchSettings
from winoforge.data.store import Dataset
from winoforge.families.resources import Resources, total
from winoforge.flows.amd.hls import HlsResult
from winoforge.flows.bitstream import Bitstream
from winoforge.flows.open.model import Synthesis
from winoforge.ir.integer import IntNetwork
from winoforge.network.graph import Network, TrainedNetwork
from winoforge.pipeline.model import Plan
from winoforge.quantize.evaluation import Evaluation
from winoforge.report.board import BoardFacts
from winoforge.report.summary import Basis, BoardSpeed, board_speed, latency, pace
from winoforge.runner.job import Job
from winoforge.search.result import SearchResult
from winoforge.train.history import History

Loaded = TypeVar("Loaded")
Record = dict[str, Any]


@dataclass(frozen=True)
class BoardResult:
    board: BoardFacts
    speed: BoardSpeed | None  # a library has no images
    estimated: Resources  # the core, by the plan
    synthesised: Resources | None  # the layers, by Yosys, without the FIFOs between them
    routed: Bitstream | None

    @property
    def used(self) -> Resources:
        """The whole design: as routed, or else the core's estimate plus the board's allowance."""
        if self.routed:
            return Resources(**self.routed.model_dump(include=set(Resources.model_fields)))
        return total([self.estimated, self.board.reserved])

    @property
    def fullest(self) -> tuple[str, float]:
        """The resource of which the design takes the largest share, and that share."""
        shares = {name: count / getattr(self.board.capacity, name) for name, count in self.used}
        return max(shares.items(), key=lambda item: item[1])


@dataclass(frozen=True)
class Results:
    model: str
    source: str
    engine: str
    seed: int
    allowed_drop: float  # in quantising
    search_settings: SearchSettings
    original: Network
    trained: TrainedNetwork
    fixed: IntNetwork
    data: Dataset
    histories: dict[int, History]
    search: SearchResult
    evaluation: Evaluation
    plan: Plan | ArrayPlan
    cycles: float
    cycles_basis: Basis  # of the latency too
    latency: int | None
    csim: Record | None
    sim: Record | None
    synth: dict[str, Synthesis]  # by layer id
    hls: dict[str, HlsResult]
    boards: list[BoardResult]


def load_results(job: Job) -> Results:
    def each(kind: str, load: Callable[[Path], Loaded]) -> dict[str, Loaded]:
        roles = sorted(role for role in job.inputs if role.startswith(f"{kind}:"))
        return {role.partition(":")[2]: load(job.inputs[role]) for role in roles}

    def record(role: str) -> Record | None:
        return json.loads(job.inputs[role].read_bytes()) if role in job.inputs else None

    params, plan, sim = job.params, load_plan(job.inputs["plan"]), record("sim")
    planned, synth = plan.model_dump(), each("synth", Synthesis.load)
    routed = each("bitstream", Bitstream.load)
    cycles, basis = pace(planned, sim)
    return Results(
        model=params["model"],
        source=params["source"],
        engine=params["engine"],
        seed=params["seed"],
        allowed_drop=params["allowed_drop"],
        search_settings=SearchSettings.model_validate(params["search"]),
        original=Network.model_validate(params["original"]),
        trained=TrainedNetwork.load(job.inputs["trained"]),
        fixed=IntNetwork.load(job.inputs["quantized"]),
        data=Dataset.open(job.inputs["data"]),
        histories={int(n): history for n, history in each("train", History.load).items()},
        search=SearchResult.load(job.inputs["search"]),
        evaluation=Evaluation.load(job.inputs["evaluation"]),
        plan=plan,
        cycles=cycles,
        cycles_basis=basis,
        latency=latency(planned, sim),
        csim=record("csim"),
        sim=sim,
        synth=synth,
        hls=each("hls", HlsResult.load),
        boards=[
            BoardResult(
                board=board,
                speed=board_speed(board.name, planned, sim, record(f"bitstream:{board.name}")),
                estimated=plan.boards[board.name].used,
                synthesised=_synthesised(synth, board.family),
                routed=routed.get(board.name),
            )
            for board in map(BoardFacts.model_validate, params["boards"])
        ],
    )


def _synthesised(synth: dict[str, Synthesis], family: str) -> Resources | None:
    layers = [layer.resources for layer in synth.values() if layer.family == family]
    return total(layers) if layers else None
