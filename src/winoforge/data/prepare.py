"""The `data` stage: splits the sources and writes them to build/data/ in the network's shape."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from winoforge.config.dataset import DatasetSettings
from winoforge.data.decode import Decoder
from winoforge.data.preprocess import Preprocessing
from winoforge.data.samples import Samples, some
from winoforge.data.scan import Sources, find_sources
from winoforge.data.split import shuffled, split
from winoforge.data.store import Dataset, Split
from winoforge.errors import WinoforgeError
from winoforge.runner.job import Job


@dataclass
class _Findings:
    unreadable: dict[str, str] = field(default_factory=dict)  # the problem, by file
    # For each distinct sample, by its hash: one file that holds it in each split.
    places: dict[bytes, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))
    decoded: int = 0
    reused: int = 0


def prepare(job: Job) -> None:
    settings = DatasetSettings.model_validate(job.params["dataset"])
    sources = find_sources(job.root, settings)
    preprocessing = _preprocessing(settings, tuple(job.params["shape"]), sources)
    dataset = Dataset.create(job.output("build/data"), job.params["classes"], preprocessing)
    for samples in filter(None, (sources.source, sources.test)):
        for note in samples.notes:
            job.warn(note)

    findings = _write(job, settings, sources, dataset, {})
    if findings.decoded or findings.reused:
        job.progress(
            f"decoded {findings.decoded:,} of {findings.decoded + findings.reused:,} images"
        )
    if unreadable := findings.unreadable:
        listing = "".join(f"\n  {name}: {unreadable[name]}" for name in sorted(unreadable))
        count = "1 image" if len(unreadable) == 1 else f"{len(unreadable):,} images"
        if not settings.skip_unreadable:
            raise WinoforgeError(
                f"{count} cannot be read:{listing}\n"
                "Mend or remove them, or set dataset.skip_unreadable: true."
            )
        job.warn(f"Skipped {count} that cannot be read:{listing}")
        # Splitting again gives what the data would have given without those files.
        findings = _write(job, settings, sources, dataset, unreadable)
        if findings.unreadable:
            raise WinoforgeError(f"{some(list(findings.unreadable))} changed during the build.")
    _review(job, dataset, findings)


def _preprocessing(
    settings: DatasetSettings, shape: tuple[int, int, int], sources: Sources
) -> Preprocessing:
    dtype = _stored_type(sources.source)
    if sources.test and _stored_type(sources.test) != dtype:
        raise WinoforgeError(
            f"{sources.source.origin} holds {dtype} samples, but {sources.test.origin} holds "
            f"{_stored_type(sources.test)}. One scaling cannot serve both: save them alike."
        )
    mean, std = (tuple(np.atleast_1d(value).tolist()) for value in (settings.mean, settings.std))
    for key, values in (("mean", mean), ("std", std)):
        if len(values) not in (1, shape[2]):
            raise WinoforgeError(
                f"dataset.{key}: has {len(values)} values. Give one, or one for each of the "
                f"network's input channels ({shape[2]})."
            )
    scale = settings.scale or (1 / 255 if dtype == "uint8" else 1.0)
    stack = sources.source.stack
    return Preprocessing(shape, dtype, scale, mean, std, stack.shape if stack else None)


def _stored_type(samples: Samples) -> str:
    if samples.stack is None or samples.stack.dtype == np.uint8:
        return "uint8"
    return "complex64" if samples.stack.dtype.kind == "c" else "float32"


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
    if empty := sorted(set(samples.labels) - {samples.labels[index] for index in usable}):
        raise WinoforgeError(
            f"{samples.origin}: the class {some(empty)} has no readable image. Mend or remove it."
        )
    return usable


def _copy(
    job: Job, samples: Samples, parts: dict[str, list[int]], dataset: Dataset, findings: _Findings
) -> None:
    """Reads the samples in their own order, and writes each to its row of its split."""
    number = {name: label for label, name in enumerate(dataset.classes)}
    splits, slots = {}, {}
    for name, part in parts.items():
        labels = np.array([number[samples.labels[index]] for index in part])
        splits[name] = Split.create(dataset.folder, name, dataset.preprocessing, labels)
        slots.update({index: (name, row) for row, index in enumerate(part)})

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
        fitting = replace(preprocessing, source_shape=samples.stack.shape)
        step = max(1, (1 << 22) // int(np.prod(preprocessing.shape)))  # enlarging costs memory
        for chunk in samples.stack.chunks():
            for start in range(0, len(chunk), step):
                try:
                    raw = fitting.conform(chunk[start : start + step])
                except WinoforgeError as error:
                    raise WinoforgeError(f"{samples.origin}: {error}") from error
                yield raw
    elif samples.folder:
        decoder = Decoder(preprocessing, job.scratch_cache("images"))
        indices = iter(order)
        for batch in decoder.batches(samples.folder, [samples.keys[i] for i in order], job.threads):
            raw = np.zeros((len(batch), *preprocessing.shape), np.uint8)
            for sample, image, index in zip(raw, batch, indices, strict=False):
                if image.problem:
                    findings.unreadable[samples.describe(index)] = image.problem
                    continue
                sample[:] = np.frombuffer(image.pixels, np.uint8).reshape(sample.shape)
                findings.reused += image.reused
                findings.decoded += not image.reused
            yield raw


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
    for name in ("train", "validation", "test"):
        counts = np.bincount(dataset.split(name).labels, minlength=len(dataset.classes))
        if absent := [dataset.classes[label] for label in np.flatnonzero(counts == 0)]:
            job.warn(f"The {name} split has no sample of the class {some(absent)}.")
