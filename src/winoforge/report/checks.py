"""What a build verified, and what it did not."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from winoforge.quantize.evaluation import correct
from winoforge.report.results import BoardResult, Record, Results


@dataclass(frozen=True)
class Check:
    state: Literal["passed", "attention", "not run"]
    subject: str
    detail: str


NOT_ON_A_BOARD = Check("not run", "On a board", "No figure here was measured on hardware.")


def checks(results: Results) -> list[Check]:
    found = [
        _accuracy(results),
        *(Check("attention", "Data", warning) for warning in results.evaluation.warnings),
        *[_engine("C++ engine", results.csim, "g++")] * (results.plan.architecture == "pipeline"),
        _engine("RTL engine", results.sim, "Verilator"),
        *_high_level_synthesis(results),
        *map(bitstream_check, results.boards),
        NOT_ON_A_BOARD,
    ]
    return in_order(found)


def in_order(found: list[Check]) -> list[Check]:
    """Whatever needs attention comes first, and what was not run last."""
    return sorted(found, key=lambda check: ("attention", "passed", "not run").index(check.state))


def _accuracy(results: Results) -> Check:
    evaluation = results.evaluation
    if measures := evaluation.measures:
        drop, detail = measures.worst.drop, measures.finding()
    else:
        lost = correct(evaluation.float_counts) - correct(evaluation.fixed_counts)
        change = f"{abs(lost):,} {'fewer' if lost > 0 else 'more'}" if lost else "as many"
        drop = lost / evaluation.test_images
        detail = (
            f"Of {evaluation.test_images:,} test images, fixed point gets {change} right "
            f"{'than' if lost else 'as'} float."
        )
    if results.allowed_drop >= 1:
        return Check("not run", "Accuracy gate", f"It is turned off. {detail}")
    state: Literal["passed", "attention"] = (
        "passed" if drop <= results.allowed_drop else "attention"
    )
    return Check(state, "Accuracy gate", f"{detail} It may lose {100 * results.allowed_drop:g}%.")


def _engine(subject: str, run: Record | None, tool: str) -> Check:
    if run is None:
        return Check("not run", subject, f"Not compared with the reference: {tool} was not found.")
    if run["mismatches"]:
        detail = f"{run['mismatches']:,} mismatches with the integer reference."
        return Check("attention", subject, detail)
    detail = f"Equals the integer reference in every bit on {run['images']:,} images, in {tool}."
    return Check("passed", subject, detail)


def _high_level_synthesis(results: Results) -> Iterator[Check]:
    if not any(each.board.from_cpp for each in results.boards):
        return
    if not results.hls:
        yield Check("not run", "Vitis HLS", "Not found, so the C++ was not synthesised.")
        return
    parts = [(layer.id, part) for layer in results.hls.values() for part in layer.parts.values()]
    warnings = [f"Layer {name}: {warning}" for name, part in parts for warning in part.warnings]
    yield from (Check("attention", "Vitis HLS", warning) for warning in warnings)
    if not warnings:
        yield Check("passed", "Vitis HLS", "No loop is slower than its planned II.")
    if all(part.cosim == "passed" for _, part in parts):
        yield Check("passed", "C/RTL co-simulation", "Every layer passed.")
    else:
        yield Check("not run", "C/RTL co-simulation", "vendor.cosim turns it on.")


def bitstream_check(result: BoardResult) -> Check:
    subject, routed = f"Bitstream for {result.board.name}", result.routed
    if routed is None:
        detail = f"It needs {result.board.needs}. Fit and timing are unconfirmed."
        return Check("not run", subject, detail)
    detail = f"Routed for {routed.clock_mhz:g} MHz; it reaches {routed.fmax_mhz:.1f} MHz."
    if routed.fmax_leaves_out:
        detail += f" That leaves out {routed.fmax_leaves_out}."
    return Check("passed" if routed.fmax_mhz >= routed.clock_mhz else "attention", subject, detail)
