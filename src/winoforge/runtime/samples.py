"""What `predict` is given on a command line: image files, folders of them, or one .npy."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from winoforge.runtime.errors import WinoforgeError
from winoforge.runtime.pictures import IMAGE_SUFFIXES
from winoforge.runtime.preprocess import check_finite

CLUTTER = ("__macosx", "@eadir", "__pycache__")  # what macOS, Synology and Python leave about


def read_samples(paths: Sequence[Path]) -> NDArray[Any] | list[Path]:
    """An array, or the image files: in the order given, and within a folder sorted by path."""
    for path in paths:
        if not path.exists():
            raise WinoforgeError(f"{path}: there is no such file or folder.")
        if path.suffix.lower() == ".npz" and not path.is_dir():
            raise WinoforgeError(f"{path}: is an archive. Save its samples with numpy.save.")
        if path.suffix.lower() == ".npy" and not path.is_dir():
            if len(paths) > 1:
                raise WinoforgeError(f"{path}: a .npy must be the only input.")
            return _array(path)
    files = []
    for path in paths:
        found = sorted(_images(path, frozenset())) if path.is_dir() else [path]
        if not found:
            raise WinoforgeError(f"{path}: holds no images ({' '.join(sorted(IMAGE_SUFFIXES))}).")
        files += found
    return files


def _array(path: Path) -> NDArray[Any]:
    try:
        array: NDArray[Any] = np.lib.format.open_memmap(path, mode="r")
    except (OSError, ValueError, EOFError) as error:
        raise WinoforgeError(
            f"{path}: is not an array of numbers ({error}). Save one with numpy.save."
        ) from error
    check_finite(array, f"{path}:")
    return array


def _images(folder: Path, above: frozenset[Path]) -> Iterator[Path]:
    """Follows links, but not one that leads back to a folder above it."""
    if (real := folder.resolve()) in above:
        return
    with os.scandir(folder) as entries:
        for entry in entries:
            path = folder / entry.name
            if entry.name.startswith(".") or entry.name.lower() in CLUTTER:
                continue
            if entry.is_dir():
                yield from _images(path, above | {real})
            elif path.suffix.lower() in IMAGE_SUFFIXES:
                yield path
