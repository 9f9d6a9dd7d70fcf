"""A folder with a folder of images for each class."""

import unicodedata
from pathlib import Path

from winoforge.data.preprocess import IMAGE_SUFFIXES
from winoforge.data.samples import Samples, some
from winoforge.errors import WinoforgeError
from winoforge.runner.digests import is_folder, walk

_CLUTTER = {"thumbs.db", "desktop.ini", "__macosx", "@eadir"}
_SPLIT_NAMES = {"train", "training", "val", "valid", "validation", "test", "testing"}


def read_class_folders(folder: Path, origin: str) -> Samples:
    listing = [(name[1:], is_folder(e)) for name, e in walk(folder, _is_clutter, strict=True)]
    classes = [name for name, nested in listing if nested and "/" not in name]
    if not classes:
        raise WinoforgeError(
            f"{origin}: holds no class folders. Put each class's images in a folder named after it."
        )
    keys: list[str] = []
    ignored: list[str] = []
    for key in (name for name, nested in listing if not nested):
        is_sample = "/" in key and key[key.rfind(".") :].lower() in IMAGE_SUFFIXES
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


def _is_clutter(name: str) -> bool:
    return name[0] == "." or name.lower() in _CLUTTER
