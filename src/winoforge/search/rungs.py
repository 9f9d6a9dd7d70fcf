"""The ladder's rungs as candidates: each planned, and marked as to be trained or skipped."""

from collections.abc import Callable, Sequence

from winoforge.config.training import SearchSettings
from winoforge.errors import WinoforgeError
from winoforge.network.graph import Network
from winoforge.search.candidate import Candidate
from winoforge.search.ladder import Rung, head_rungs, ladder


class NothingFits(WinoforgeError):
    def __init__(self, message: str, reason: str) -> None:
        super().__init__(message)
        self.reason = reason  # why the smallest candidate cannot be built


def candidates(
    network: Network, search: SearchSettings | None, plan: Callable[[Rung], Candidate]
) -> list[Candidate]:
    """The ladder, with each rung planned and marked as to be trained or skipped."""
    if search is None:
        only = plan(Rung(rule="original", network=network))
        if only.unusable:
            raise NothingFits(only.unusable, only.unusable)
        # The plan has the cycles. Left out here, a hardware setting does not rerun `search`.
        return [only.model_copy(update={"cycles": None})]

    found = [_over_limit(rung, search) or plan(rung) for rung in ladder(network, search)]
    if found[-1].unusable and not _over_limit(found[-1], search):
        found += _heads_until_one_fits(found[-1].network, plan)
    _check_choice(found, search)
    return [
        candidate.model_copy(update={"skipped": _why_skipped(index, candidate, search)})
        for index, candidate in enumerate(found)
    ]


def _over_limit(rung: Rung, search: SearchSettings) -> Candidate | None:
    if search.max_macs is None or rung.conv_macs <= search.max_macs:
        return None
    reason = (
        f"Its convolutions take {rung.conv_macs:,} MACs, over search.max_macs "
        f"({search.max_macs:,})."
    )
    return Candidate(rule=rung.rule, network=rung.network, unusable=reason)


def _heads_until_one_fits(network: Network, plan: Callable[[Rung], Candidate]) -> list[Candidate]:
    heads = []
    for rung in head_rungs(network):
        heads.append(plan(rung))
        if not heads[-1].unusable:
            return heads
    return []


def _why_skipped(index: int, candidate: Candidate, search: SearchSettings) -> str | None:
    if index == 0 and search.baseline:
        return None
    # An inherited candidate needs its forebears, or pinning it would change its weights.
    if search.pin is not None and (index > search.pin if search.inherit else index != search.pin):
        return candidate.unusable or f"search.pin is {search.pin}."
    return candidate.unusable


def _check_choice(found: Sequence[Candidate], search: SearchSettings) -> None:
    last = len(found) - 1
    if all(candidate.unusable for candidate in found):
        limited = _over_limit(found[last], search)
        advice = " Raise that or search.iterations, or lower search.min_filters." if limited else ""
        raise NothingFits(
            f"No candidate of the search can be built, not even the last (number {last}). "
            f"{found[last].unusable}{advice}",
            found[last].unusable or "",
        )
    if search.pin is None:
        return
    if search.pin > last:
        raise WinoforgeError(f"search.pin: is {search.pin}, but the candidates are 0 to {last}.")
    if found[search.pin].unusable:
        usable = ", ".join(str(index) for index, other in enumerate(found) if not other.unusable)
        raise WinoforgeError(
            f"search.pin: candidate {search.pin} cannot be built. {found[search.pin].unusable}\n"
            f"Pin one of {usable}."
        )
