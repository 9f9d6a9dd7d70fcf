"""The `search` stage: one candidate is chosen, on validation data alone."""

import shutil
from collections.abc import Sequence

from winoforge.config.training import SearchSettings
from winoforge.runner.job import Job
from winoforge.search.candidate import Candidate
from winoforge.search.result import CandidateResult, SearchResult
from winoforge.search.rules import head_weights
from winoforge.search.score import suitability_scores
from winoforge.train.history import WEIGHTS, History

_TOLERANCE = 1e-9  # a drop of exactly the allowed size is allowed


def search(job: Job) -> None:
    """Inputs: each trained candidate's folder under its number, or else the `imported` network."""
    settings = SearchSettings.model_validate(job.params["search"])
    folders = {int(role): path for role, path in job.inputs.items() if role.isdigit()}
    results = [
        _result(
            Candidate.model_validate(candidate),
            History.load(folders[index]).validation_accuracy if index in folders else None,
            settings,
        )
        for index, candidate in enumerate(job.params["candidates"])
    ]
    if folders:
        chosen, reason = choose(results, settings, job.params.get("metric", "accuracy"))
        weights = folders[chosen] / WEIGHTS
        _warn(job, results, chosen, settings)
    else:
        chosen, reason = 0, "The model file's weights are used as they are."
        weights = job.inputs["imported"]
    shutil.copyfile(weights, job.output("build/trained.npz"))
    record = SearchResult(chosen=chosen, reason=reason, candidates=tuple(results))
    job.output("build/search.json").write_text(record.model_dump_json(indent=1) + "\n", "utf-8")


def choose(
    results: Sequence[CandidateResult], settings: SearchSettings, metric: str = "accuracy"
) -> tuple[int, str]:
    """The cheapest within the allowed drop of the best. Accuracy does not fall steadily down a
    ladder, so a poor candidate says nothing about those after it.
    """
    if len(results) == 1:
        return 0, "It is the only candidate."
    if settings.pin is not None:
        return settings.pin, "It is pinned by search.pin."
    accuracy = _accuracies(results)
    best = max(accuracy.values())
    usable = [index for index in accuracy if not results[index].unusable]
    close = [i for i in usable if best - accuracy[i] <= settings.max_accuracy_drop + _TOLERANCE]
    margin = f"{100 * settings.max_accuracy_drop:g}% of the best validation {metric}, {best:.1%}"
    if close:
        chosen = min(close, key=lambda index: (results[index].macs, -accuracy[index]))
        return chosen, f"It has the fewest MACs of those within {margin}."
    chosen = max(usable, key=lambda index: (accuracy[index], -results[index].macs))
    return chosen, f"It is the most accurate that can be built, though not within {margin}."


def _accuracies(results: Sequence[CandidateResult]) -> dict[int, float]:
    return {
        index: result.validation_accuracy
        for index, result in enumerate(results)
        if result.validation_accuracy is not None
    }


def _warn(
    job: Job, results: Sequence[CandidateResult], chosen: int, settings: SearchSettings
) -> None:
    if skipped := [i for i, result in enumerate(results) if result.skipped and result.unusable]:
        job.warn(
            f"Skipped {len(skipped)} of {len(results)} candidates, which do not fit or are over "
            f"the MAC limit; build/search.json says why for each. "
            f"Candidate {skipped[-1]}: {results[skipped[-1]].skipped}"
        )
    accuracy = _accuracies(results)
    best = max(accuracy.values())
    if best - accuracy[chosen] > settings.max_accuracy_drop + _TOLERANCE:
        job.warn(
            f"Candidate {chosen} is chosen at {accuracy[chosen]:.1%} on validation data, further "
            f"below the best ({best:.1%}) than search.max_accuracy_drop allows."
        )


def _result(
    candidate: Candidate, accuracy: float | None, settings: SearchSettings
) -> CandidateResult:
    return CandidateResult(
        rule=candidate.rule,
        kernels=candidate.kernels,
        filters=candidate.filters,
        macs=candidate.macs,
        conv_macs=candidate.conv_macs,
        head_weights=head_weights(candidate.network),
        scores=suitability_scores(candidate.network, settings.weights, settings.reference_kernel),
        cycles=candidate.cycles,
        validation_accuracy=accuracy,
        skipped=candidate.skipped,
        unusable=candidate.unusable,
    )
