"""A folder that reads as a project, but has a build/ and records of its own."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from winoforge.runner.own_tasks import relative
from winoforge.runner.places import BUILD, STATE


def levels_above(paths: Iterable[Path]) -> int:
    """How many folders above the project these paths may lead."""
    return max((path.parts.count("..") for path in paths if not path.is_absolute()), default=0)


def make_shadow(root: Path, place: Path, levels: int, sources: Iterable[Path]) -> Path:
    """Fills the new folder `place` with links, and returns the folder that stands for `root`.

    A path such as ../data is part of a key, so it must work here as it is written. That is why
    the `levels` folders above the project are mirrored too. Of build/, only `sources` are linked:
    the user's own tasks may write there.
    """
    above = root.resolve()
    names: list[str] = []
    while len(names) < levels and above != above.parent:
        names.append(above.name)
        above = above.parent
    for name in reversed(names):
        _link_entries(above, place, {name})
        above, place = above / name, place / name
    _link_entries(above, place, {BUILD, STATE})
    for path in sorted({relative(path, root) for path in sources}):
        if path.parts[:1] == (BUILD,) and not os.path.lexists(place / path):
            (place / path).parent.mkdir(parents=True, exist_ok=True)
            (place / path).symlink_to(above / path)
    if (hashes := root / STATE / "hashes").is_dir():  # so that the data is not read again
        (place / STATE / "hashes").mkdir(parents=True)
        for memo in hashes.glob("*.memo"):
            shutil.copy(memo, place / STATE / "hashes")
    return place


def _link_entries(folder: Path, mirror: Path, left_out: set[str]) -> None:
    mirror.mkdir(parents=True)
    for entry in folder.iterdir():
        if entry.name not in left_out:
            (mirror / entry.name).symlink_to(entry)
