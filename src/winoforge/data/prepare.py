"""The `data` stage: splits the sources and writes them to build/data/ in the network's shape."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from winoforge.config.dataset import DatasetSettings
from winoforge.data.decode import Decoder
from winoforge.data.fitting import for_depths, preprocessing_for
from winoforge.data.model_input import ModelInput
from winoforge.data.preprocess import Preprocessing, UnreadableImage
from winoforge.data.samples import Samples, Stack, some
from winoforge.data.scan import Sources, find_sources
from winoforge.data.split import shuffled, split
from winoforge.data.store import SPLITS, Dataset, Split
from winoforge.data.targets import copy_targets, inputs_as_targets
from winoforge.errors import WinoforgeError
from winoforge.objectives.objective import Objective
from winoforge.objectives.table import OBJECTIVES
from winoforge.runner.job import Job
from winoforge.runtime.outputs import Output
from winoforge.runtime.pictures import Depth
from winoforge.runtime.preprocess import check_finite


@dataclass
class _Findings:
    unreadable: dict[str, str] = field(default_factory=dict)  # the problem, by file
    # For each distinct sample, by its hash: one file that holds it in each split.
    places: dict[bytes, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))
    depths: dict[Depth, str] = field(default_factory=dict)  # with the first file of each
    decoded: int = 0
    reused: int = 0


def prepare(job: Job) -> None:
    settings = DatasetSettings.model_validate(job.params["dataset"])
    objective = job.params.get("objective", "classes")
    sources = find_sources(job.root, settings, OBJECTIVES[objective].by_class)
    kind = (objective, sources.source.labelled or settings.labels == "inputs")
    model = ModelInput.model_validate(job.params.get("model_input", {}))
    preprocessing = preprocessing_for(
        settings, tuple(job.params["shape"]), model, sources, job.warn
    )
    dataset = Dataset.create(job.output("build/data"), job.params["classes"], preprocessing, *kind)
    for samples in filter(None, (sources.source, sources.test)):
        for note in samples.notes:
            job.warn(note)

    findings = _write(job, settings, sources, dataset, {})
    if findings.decoded or findings.reused:
        job.progress(
            f"decoded {findings.decoded:,} of {findings.decoded + findings.reused:,} images"
        )
    # How deep the pictures are shows only once all are decoded.
    deeper = for_depths(preprocessing, findings.depths, settings, model, sources, job.warn)
    if deeper != preprocessing:
        dataset = Dataset.create(dataset.folder, dataset.classes, deeper, *kind)
    if unreadable := findings.unreadable:
        listing = "".join(f"\n  {name}: {unreadable[name]}" for name in sorted(unreadable))
        count = "1 image" if len(unreadable) == 1 else f"{len(unreadable):,} images"
        if not settings.skip_unreadable:
            raise WinoforgeError(
                f"{count} cannot be read:{listing}\n"
                "Mend or remove them, or set dataset.skip_unreadable: true."
            )
        job.warn(f"Skipped {count} that cannot be read:{listing}")
    if unreadable or deeper != preprocessing:
        # Splitting again gives what the data would have given without those files.
        findings = _write(job, settings, sources, dataset, unreadable)
        for name, problem in findings.unreadable.items():
            raise UnreadableImage(name, problem)
    _review(job, dataset, findings)
    if settings.labels == "inputs":
        for name in SPLITS:
            inputs_as_targets(dataset.split(name), _objective(job, dataset), dataset.preprocessing)


def _objective(job: Job, dataset: Dataset) -> Objective:
    outputs = TypeAdapter(tuple[Output, ...]).validate_python(job.params["outputs"])
    return dataset.objective_for(outputs)


def _write(
    job: Job, settings: DatasetSettings, sources: Sources, dataset: Dataset, skipped: dict[str, str]
) -> _Findings:
    seed, source, test = job.params["seed"], sources.source, sources.test
    fractions = {"validation": settings.validation_fraction}
    if test is None:
        fractions["test"] = settings.test_fraction
    dealt = [(source, split(source, _usable(source, skipped), fractions, seed))]
    if test:
        dealt.append((test, {"test": shuffled(test, _usable(test, skipped), seed)}))

    findings = _Findings()
    for samples, parts in dealt:
        _copy(job, samples, parts, dataset, findings)
    keys = {
        name: [samples.keys[index] for index in part]
        for samples, parts in dealt
        for name, part in parts.items()
    }
    (dataset.folder / "samples.json").write_text(json.dumps(keys, indent=0))
    return findings


def _usable(samples: Samples, skipped: dict[str, str]) -> Sequence[int]:
    everything = range(len(samples.keys))
    if not skipped:
        return everything
    usable = [index for index in everything if samples.describe(index) not in skipped]
    if not usable:
        raise WinoforgeError(f"{samples.origin}: has no readable image. Mend them.")
    if empty := sorted(set(samples.labels) - {samples.labels[index] for index in usable}):
        raise WinoforgeError(
            f"{samples.origin}: the class {some(empty)} has no readable image. Mend or remove it."
        )
    return usable


def _copy(
    job: Job, samples: Samples, parts: dict[str, list[int]], dataset: Dataset, findings: _Findings
) -> None:
    """Reads the samples in their own order, and writes each to its row of its split."""
    number = {name: label for label, name in enumerate(dataset.classes)} | {"": 0}
    splits, slots = {}, {}
    for name, part in parts.items():
        labels = np.array([number[samples.labels[index]] for index in part])
        splits[name] = Split.create(dataset.folder, name, dataset.preprocessing, labels)
        slots.update({index: (name, row) for row, index in enumerate(part)})

    if samples.targets:
        rows = {index: (splits[name], row) for index, (name, row) in slots.items()}
        copy_targets(samples, rows, _objective(job, dataset), dataset.preprocessing)

    order, done = sorted(slots), 0
    for raw in _chunks(job, samples, order, dataset.preprocessing, findings):
        indices = order[done : done + len(raw)]
        for name, target in splits.items():
            here = [place for place, index in enumerate(indices) if slots[index][0] == name]
            target.write([slots[indices[place]][1] for place in here], raw[here])
        for index, sample in zip(indices, raw, strict=True):
            places = findings.places[hashlib.sha256(sample.tobytes()).digest()]
            places.setdefault(slots[index][0], samples.describe(index))
        if done * 20 // len(order) < (done + len(raw)) * 20 // len(order):
            job.progress(f"{samples.origin}: {done + len(raw):,} of {len(order):,}")
        done += len(raw)


def _chunks(
    job: Job, samples: Samples, order: list[int], preprocessing: Preprocessing, findings: _Findings
) -> Iterator[NDArray[Any]]:
    if samples.stack:
        yield from _arrays(samples.origin, samples.stack, preprocessing)
    elif samples.folder:
        decoder = Decoder(preprocessing, job.scratch_cache("images"))
        indices = iter(order)
        for batch in decoder.batches(samples.folder, [samples.keys[i] for i in order], job.threads):
            raw = np.zeros((len(batch), *preprocessing.shape), preprocessing.dtype)
            for sample, image, index in zip(raw, batch, indices, strict=False):
                if image.picture is None:
                    findings.unreadable[samples.describe(index)] = image.problem
                    continue
                depth = image.picture.depth
                if depth not in findings.depths:
                    findings.depths[depth] = samples.describe(index)
                # A deeper picture among bytes stays blank: `prepare` will start again in float.
                if depth.white == 255 or preprocessing.dtype != "uint8":
                    sample[:] = preprocessing.levels(image.picture, findings.depths[depth])
                findings.reused += image.reused
                findings.decoded += not image.reused
            yield raw


def _arrays(origin: str, stack: Stack, preprocessing: Preprocessing) -> Iterator[NDArray[Any]]:
    fitting = replace(preprocessing, source_shape=stack.shape)  # the test set's may differ
    step = max(1, (1 << 22) // int(np.prod(preprocessing.shape)))  # enlarging costs memory
    row = 0
    for chunk in stack.chunks():
        check_finite(chunk, f"{origin}: x", row)
        row += len(chunk)
        for start in range(0, len(chunk), step):
            try:
                raw = fitting.conform(chunk[start : start + step])
            except WinoforgeError as error:
                raise WinoforgeError(f"{origin}: {error}") from error
            yield fitting.as_raw(raw)


def _review(job: Job, dataset: Dataset, findings: _Findings) -> None:
    twins = [
        " = ".join(f"{file} ({name})" for name, file in places.items())
        for places in findings.places.values()
        if len(places) > 1
    ]
    if twins:
        job.warn(
            f"The same image is in two splits, which flatters the accuracy: {some(twins, 3)}. "
            "Remove the duplicates."
        )
    for name in SPLITS if dataset.by_class else ():
        counts = np.bincount(dataset.split(name).labels, minlength=len(dataset.classes))
        if absent := [dataset.classes[label] for label in np.flatnonzero(counts == 0)]:
            from_one = name == "train" and absent[0] == dataset.classes[0] == "0"
            hint = " If output 0 stands for label 1, list the labels in dataset.classes."
            job.warn(
                f"The {name} split has no sample of the class {some(absent)}.{hint * from_one}"
            )
