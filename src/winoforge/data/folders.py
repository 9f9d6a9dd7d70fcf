"""A folder of images: with a folder for each class, with masks beside them, or with no labels."""

import unicodedata
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from winoforge.data.preprocess import IMAGE_SUFFIXES
from winoforge.data.samples import Samples, Stack, some
from winoforge.errors import WinoforgeError
from winoforge.runner.digests import is_folder, walk

_CLUTTER = {"thumbs.db", "desktop.ini", "__macosx", "@eadir"}
_SPLIT_NAMES = {"train", "training", "val", "valid", "validation", "test", "testing"}


def read_class_folders(folder: Path, origin: str) -> Samples:
    listing = [(name[1:], is_folder(e)) for name, e in walk(folder, _is_clutter, strict=True)]
    classes = [name for name, nested in listing if nested and "/" not in name]
    if not classes and any(_is_image(name) for name, _ in listing):
        return read_images(folder, origin, labels=False)
    if not classes:
        raise WinoforgeError(
            f"{origin}: holds no class folders. Put each class's images in a folder named after it."
        )
    keys: list[str] = []
    ignored: list[str] = []
    for key in (name for name, nested in listing if not nested):
        is_sample = "/" in key and _is_image(key)
        (keys if is_sample else ignored).append(key)
    if {name.lower() for name in classes} <= _SPLIT_NAMES and all(k.count("/") > 1 for k in keys):
        raise WinoforgeError(
            f"{origin}: holds splits ({some(classes)}), not classes. "
            "Point dataset.source at the training folder, and dataset.test at the test folder."
        )
    # macOS and Linux spell an accented name with different code points.
    names = {name: unicodedata.normalize("NFC", name) for name in classes}
    labels = [names[key.partition("/")[0]] for key in keys]
    if empty := sorted(set(names.values()) - set(labels)):
        raise WinoforgeError(
            f"{origin}: the class {some([repr(name) for name in empty])} is empty. Add images "
            f"({' '.join(sorted(IMAGE_SUFFIXES))}) to its folder, or remove the folder."
        )
    note = f"{origin}: left out, as no image in a class folder: {some(ignored)}."
    return Samples(
        origin,
        tuple(sorted(set(labels))),
        keys,
        labels,
        folder=folder,
        notes=[note] if ignored else [],
    )


def read_images(folder: Path, origin: str, labels: bool) -> Samples:
    """Those in images/, if masks/ is beside it. Otherwise all, at any depth, without labels."""
    files = [name[1:] for name, e in walk(folder, _is_clutter, strict=True) if not is_folder(e)]
    keys = [name for name in files if _is_image(name)]
    masks: dict[str, list[str]] = {}
    for key in keys:
        if key.startswith("masks/"):
            masks.setdefault(_stem(key), []).append(key)
    if masks:
        keys = [key for key in keys if key.startswith("images/")]
    if not keys:
        raise WinoforgeError(
            f"{origin}: holds no images ({' '.join(sorted(IMAGE_SUFFIXES))}). Put them in the "
            "folder itself, or in images/ with their masks in masks/."
        )
    if not (masks and labels):
        return Samples.classless(origin, keys, folder=folder)
    if odd := [key for key in keys if len(masks.get(_stem(key), ())) != 1]:
        raise WinoforgeError(
            f"{origin}: {some(odd)} must have one mask, of the same name, in masks/. The ending "
            "may differ."
        )

    def chunks() -> Iterator[NDArray[Any]]:
        for key in keys:
            (mask,) = masks[_stem(key)]
            yield _read_mask(folder / mask, str(Path(origin, mask)))[None]

    targets = {"y": Stack((), np.dtype(np.int32), chunks)}  # each may have its own size
    return Samples.classless(origin, keys, folder=folder, targets=targets)


def _read_mask(path: Path, name: str) -> NDArray[np.int32]:
    """A palette's indices, or levels of grey."""
    try:
        with Image.open(path) as image:
            upright = ImageOps.exif_transpose(image)
            values = np.asarray(upright.convert("RGB") if len(image.getbands()) > 1 else upright)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise WinoforgeError(f"{name}: cannot be read ({error}). Save it again.") from error
    if values.ndim == 3 and (values != values[..., :1]).any():
        raise WinoforgeError(
            f"{name}: is in colour. Save it in grey or with a palette, so that each pixel holds "
            "its class's number."
        )
    return (values[..., 0] if values.ndim == 3 else values).astype(np.int32)


def _stem(key: str) -> str:
    return str(PurePosixPath(key.partition("/")[2]).with_suffix(""))


def _is_image(name: str) -> bool:
    return name[name.rfind(".") :].lower() in IMAGE_SUFFIXES


def _is_clutter(name: str) -> bool:
    return name[0] == "." or name.lower() in _CLUTTER
