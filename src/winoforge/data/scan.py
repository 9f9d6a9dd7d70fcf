"""Finds the samples of a project's sources and settles their classes, decoding nothing."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from winoforge.config.dataset import DatasetSettings
from winoforge.data import arrays, table
from winoforge.data.folders import read_class_folders, read_images
from winoforge.data.samples import Samples, Stack, some
from winoforge.errors import WinoforgeError
from winoforge.frozen import Frozen


class Survey(Frozen):
    classes: tuple[str, ...]
    counts: tuple[int, ...]  # the source's samples of each class
    array_shape: tuple[int, ...] | None = None  # of a sample, if the source is an array
    # Other classes that numbered labels may stand for, if the network has too few outputs.
    renumbered: tuple[tuple[str, ...], ...] = ()
    labelled: bool = True


@dataclass(frozen=True)
class Sources:
    classes: tuple[str, ...]
    source: Samples
    test: Samples | None


def survey(root: Path, settings: DatasetSettings, by_class: bool = True) -> Survey:
    found = find_sources(root, settings, by_class)
    counts = Counter(found.source.labels)
    renumbered = []
    if found.source.numbered and not settings.classes:
        used = {*counts, *(found.test.labels if found.test else ())}
        if found.classes[0] not in used:
            renumbered.append(found.classes[1:])
        if len(used) < len(found.classes):
            renumbered.append(tuple(name for name in found.classes if name in used))
    return Survey(
        array_shape=found.source.stack.shape if found.source.stack else None,
        renumbered=tuple(renumbered),
        labelled=found.source.labelled or settings.labels == "inputs",
        classes=found.classes,
        counts=tuple(counts[name] for name in found.classes),
    )


def find_sources(root: Path, settings: DatasetSettings, by_class: bool = True) -> Sources:
    """`by_class` says whether a sample's label, if it has one, is a class."""
    labels = settings.labels == "given"
    source, test = _read(root, settings.source, "source", by_class, labels)
    if settings.test:
        whole, own_test = _read(root, settings.test, "test", by_class, labels)
        test = own_test or whole
    if not (by_class and labels):
        source, test = _without_classes(source, labels), test and _without_classes(test, labels)
    if test and test.labelled != source.labelled:
        has, lacks = (test, source) if test.labelled else (source, test)
        raise WinoforgeError(
            f"{has.origin} has labels, but {lacks.origin} has none. Give both labels, or set "
            "dataset.labels: none."
        )
    source = _grouped(source, settings.group_pattern)
    test = test and _grouped(test, settings.group_pattern)
    classes = settings.classes or source.classes
    if test and test.numbered and source.numbered and not settings.classes:
        classes = max(classes, test.classes, key=len)
    for samples in filter(None, (source, test)):
        if samples.classes and (unknown := sorted(set(samples.labels) - set(classes))):
            where = "dataset.classes" if settings.classes else source.origin
            raise WinoforgeError(
                f"{samples.origin}: the class {some([repr(name) for name in unknown])} is not in "
                f"{where}, which has {some(classes, 10)}. Add it there, or correct its name."
            )
    if test and (shared := sorted(set(source.groups or ()) & set(test.groups or ()))):
        raise WinoforgeError(
            f"The group {some(shared)} is in both {source.origin} and {test.origin}. Move each "
            "group to one of them, or leave out dataset.test to have the data split by group."
        )
    return Sources(classes, source, test)


def _without_classes(samples: Samples, labels: bool) -> Samples:
    """The labels of a CSV or of IDX files, as numbers."""
    if not samples.classes:
        return samples
    targets = {}
    if labels:
        try:
            numbers = np.array(samples.labels, np.float64)
        except ValueError as error:
            raise WinoforgeError(
                f"{samples.origin}: with this objective a label must be a number ({error}). "
                "Correct it, or set dataset.labels to `inputs` or `none`."
            ) from error
        targets["y"] = Stack((), numbers.dtype, lambda: iter([numbers]))
    blank = [""] * len(samples.keys)
    return replace(samples, classes=(), labels=blank, numbered=False, targets=targets)


def _read(
    root: Path, origin: str, key: str, by_class: bool, labels: bool
) -> tuple[Samples, Samples | None]:
    """A source's samples, and the test set that it brings with it, if any."""
    if origin == "builtin:mnist5k":
        return arrays.read_mnist5k(origin), None
    if origin.startswith("builtin:"):
        raise WinoforgeError(f"dataset.{key}: there is no {origin}. Use builtin:mnist5k.")
    path = root / origin
    try:
        if not path.exists():
            raise WinoforgeError(
                f"dataset.{key}: {origin} does not exist. Paths are relative to project.yaml."
            )
        if path.is_dir():
            sets = [arrays.read_idx(f, origin) for _, f in sorted(arrays.idx_sets(path).items())]
            if not sets and not (by_class and labels):
                return read_images(path, origin, labels), None
            if not sets:
                return read_class_folders(path, origin), None
            return sets[-1], sets[0] if len(sets) == 2 else None  # "test" sorts before "train"
        if path.suffix.lower() == ".npz":
            return arrays.read_npz(path, origin, by_class, labels), None
        if path.suffix.lower() in table.SUFFIXES:
            return _read_table(path, origin), None
    except OSError as error:
        raise WinoforgeError(f"dataset.{key}: {error.filename}: {error.strerror}.") from error
    raise WinoforgeError(
        f"dataset.{key}: {origin} is of no known kind. Give a folder of class folders, a folder of "
        "IDX files, an .npz, a .csv, or builtin:mnist5k."
    )


def _read_table(path: Path, origin: str) -> Samples:
    rows: dict[str, table.Row] = {}
    repeated = []
    for row in table.read_rows(path, origin):
        first = rows.setdefault(row.path, row)
        if (first.label, first.group) != (row.label, row.group):
            raise WinoforgeError(
                f"{origin}: lines {first.line} and {row.line} disagree about {row.path}. "
                "Remove one of them."
            )
        if first is not row:
            repeated.append(row.path)
    if not any((path.parent / image).is_file() for image in rows):
        raise WinoforgeError(
            f"{origin}: none of its images exists ({some(list(rows), 2)}). "
            "Their paths are relative to the folder of the CSV."
        )
    labels = [row.label for row in rows.values()]
    classes = sorted(set(labels))
    _refuse_respellings(origin, classes)
    if all(name.isdecimal() for name in classes):
        classes.sort(key=lambda name: name.zfill(20))
    groups = [row.group for row in rows.values() if row.group]
    notes = [f"{origin}: listed twice, and used once: {some(repeated)}."] if repeated else []
    return Samples(
        origin, tuple(classes), list(rows), labels, groups or None, path.parent, notes=notes
    )


def _refuse_respellings(origin: str, classes: list[str]) -> None:
    """Single letters may well be classes of their own; `Cat` beside `cat` is a slip."""
    seen: dict[str, str] = {}
    for name in classes:
        if len(name) > 1 and (other := seen.setdefault(name.casefold(), name)) != name:
            raise WinoforgeError(
                f"{origin}: the labels {other!r} and {name!r} differ only in case. "
                "Spell a class one way."
            )


def _grouped(samples: Samples, pattern: str | None) -> Samples:
    if pattern is None:
        return samples
    if samples.folder is None or samples.groups:
        raise WinoforgeError(
            f"dataset.group_pattern finds groups in the paths of images, but {samples.origin} "
            f"has {'groups of its own' if samples.groups else 'no paths'}. Remove the key."
        )
    groups = []
    for index, match in enumerate(map(re.compile(pattern).search, samples.keys)):
        if match is None:
            raise WinoforgeError(
                f"dataset.group_pattern: {pattern} is not found in {samples.describe(index)}. "
                "It must match the path of every image."
            )
        groups.append(match[match.lastindex or 0])
    return replace(samples, groups=groups)
