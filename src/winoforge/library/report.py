"""The `report` task of a library."""

from winoforge.flows.bitstream import Bitstream
from winoforge.flows.open.model import Synthesis
from winoforge.library.model import LibraryPlan, LibrarySimResult
from winoforge.report.board import BoardFacts
from winoforge.report.checks import NOT_ON_A_BOARD, Check, bitstream_check, in_order
from winoforge.report.results import BoardResult
from winoforge.report.templates import template
from winoforge.runner.job import Job


def report(job: Job) -> None:
    inputs, plan = job.inputs, LibraryPlan.load(job.inputs["plan"])
    sim = (
        LibrarySimResult.model_validate_json(inputs["sim"].read_bytes())
        if "sim" in inputs
        else None
    )
    counts = (Synthesis.load(path) for role, path in inputs.items() if role.startswith("synth:"))
    counted = {count.family: count.resources for count in counts}
    boards = [
        BoardResult(
            board=board,
            speed=None,
            estimated=plan.boards[board.name].used,
            synthesised=counted.get(board.family),
            routed=Bitstream.load(path)
            if (path := inputs.get(f"bitstream:{board.name}"))
            else None,
        )
        for board in map(BoardFacts.model_validate, job.params["boards"])
    ]
    checks = in_order([_simulation(sim), *map(bitstream_check, boards), NOT_ON_A_BOARD])
    page = template("library.html.j2").render(
        title="An array for NumPy", plan=plan, sim=sim, boards=boards, checks=checks
    )
    job.output("build/report.html").write_text(page, "utf-8", "replace")


def _simulation(sim: LibrarySimResult | None) -> Check:
    if sim is None:
        return Check("not run", "RTL", "Not compared with NumPy: Verilator was not found.")
    detail = f"Gives NumPy's results in {len(sim.works)} calls in Verilator, also under stalls."
    return Check("passed", "RTL", detail)
