"""What a failed gate says. Every remedy in it has been tried, and has passed."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import ceil

from winoforge.config.quantize import MAX_BITS, LayerBits, QuantizeSettings
from winoforge.errors import WinoforgeError
from winoforge.ir.node import INPUT
from winoforge.quantize.comparison import Difference
from winoforge.quantize.evaluation import Evaluation, LayerEvaluation
from winoforge.quantize.gate import Verdict
from winoforge.quantize.widths import ASSUMED_BITS

_NAMED = 3
_BLAMED = 0.2  # of the worst layer's error, at least
_SECONDS = 60  # after these, each kind of remedy gets only its widest trial


@dataclass(frozen=True)
class _Remedy:
    text: str
    settings: QuantizeSettings


def gate_message(
    evaluation: Evaluation,
    verdict: Verdict | Difference,
    score_errors: dict[str, float],
    settings: QuantizeSettings,
    judge: Callable[[QuantizeSettings], Verdict | Difference],
) -> str:
    worst = sorted(evaluation.layers, key=lambda row: -score_errors[row.name])[:_NAMED]
    worst = [row for row in worst if score_errors[row.name] > _BLAMED * score_errors[worst[0].name]]
    deadline = time.monotonic() + _SECONDS

    def first_to_pass(remedies: Sequence[_Remedy]) -> Iterator[str]:
        for remedy in remedies:
            if time.monotonic() > deadline and remedy is not remedies[-1]:
                continue
            try:
                trial = judge(remedy.settings)
            except WinoforgeError:  # such as two widths for tensors that share one
                continue
            if trial.passes(settings.max_accuracy_drop):
                yield f"  {remedy.text} That gives {trial.outcome}."
                return

    local = _wider_layer(worst[0], settings) if worst else []
    passed = [*first_to_pass(local), *first_to_pass(_wider_everywhere(settings))]
    blame = "The layers that lose most, by how far each one alone moves the lost samples' scores:"
    return "\n".join(
        [
            _findings(evaluation, verdict, settings.max_accuracy_drop),
            *([blame] if worst else []),
            *(f"  {_described(row)}: {score_errors[row.name]:.1%}" for row in worst),
            "Each of these was tried, and passes:"
            if passed
            else f"No width that was tried passes, not even {MAX_BITS} bits throughout.",
            *passed,
            f"If this accuracy will do, set quantize.max_accuracy_drop to {_enough(verdict):g}.",
            *evaluation.warnings,
        ]
    )


def _findings(evaluation: Evaluation, verdict: Verdict | Difference, allowed: float) -> str:
    if isinstance(verdict, Difference):
        return (
            f"{verdict.measures.finding()} That is a drop of {verdict.drop:.4g}, and "
            f"quantize.max_accuracy_drop is {allowed:g}."
        )
    found = []
    if verdict.drop > allowed:
        found.append(
            f"Accuracy on {evaluation.test_images:,} test images falls from "
            f"{evaluation.float_accuracy:.2%} in float to {evaluation.fixed_accuracy:.2%} in fixed "
            f"point. That is a drop of {verdict.drop:.4g}, and quantize.max_accuracy_drop is "
            f"{allowed:g}."
        )
    losses = verdict.lost_classes(allowed)
    found += [
        f"The class {evaluation.classes[loss.label]!r} falls from {loss.float_right:,} right in "
        f"float to {loss.fixed_right:,} in fixed point, of {loss.samples:,} samples."
        for loss in losses[:_NAMED]
    ]
    if len(losses) > _NAMED:
        found.append(f"{len(losses) - _NAMED:,} more of the classes fall too.")
    return " ".join(found)


def _enough(verdict: Verdict | Difference) -> float:
    """The least allowed drop, in hundredths, that lets this network pass."""
    hundredths = range(max(ceil(verdict.drop * 100) - 1, 0), 101)
    return next(n / 100 for n in hundredths if verdict.passes(n / 100))


def _described(row: LayerEvaluation) -> str:
    if row.name == INPUT:
        return f"the input ({row.activation_bits} bits)"
    weights = f"{row.weight_bits}-bit weights, " if row.weight_bits else ""
    return f"{row.name} ({weights}{row.activation_bits}-bit output)"


def _wider_layer(row: LayerEvaluation, settings: QuantizeSettings) -> list[_Remedy]:
    if settings.format or settings.bits == "auto":
        return []
    now = {"weight_bits": row.weight_bits or MAX_BITS, "activation_bits": row.activation_bits}
    remedies = []
    for bits in _wider(min(now.values())):
        wider = {key: bits for key, present in now.items() if present < bits}
        if row.name == INPUT:
            text = f"Set quantize.input_bits to {bits}."
            changed = settings.model_copy(update={"input_bits": bits})
        else:
            changes = " and ".join(f"{key} to {bits}" for key in wider)
            text = f"Under quantize.layers.{row.name}, set {changes}."
            own = settings.layers.get(row.name, LayerBits()).model_copy(update=wider)
            changed = settings.model_copy(update={"layers": {**settings.layers, row.name: own}})
        remedies.append(_Remedy(text, changed))
    return remedies


def _wider_everywhere(settings: QuantizeSettings) -> list[_Remedy]:
    keys = ("format", "weight_bits", "activation_bits", "input_bits", "layers")
    others = " and ".join(f"quantize.{key}" for key in keys if getattr(settings, key))
    removal = f", and remove {others}" if others else ""
    now = ASSUMED_BITS if settings.bits == "auto" else settings.bits
    same = [now] if others or settings.bits == "auto" else []
    shared = settings.model_dump(include={"calibration_images", "max_accuracy_drop"})
    return [
        _Remedy(f"Set quantize.bits to {bits}{removal}.", QuantizeSettings(bits=bits, **shared))
        for bits in same + _wider(now)
    ]


def _wider(bits: int) -> list[int]:
    return sorted({min(bits + more, MAX_BITS) for more in (2, 4, 8, MAX_BITS)} - {bits})
