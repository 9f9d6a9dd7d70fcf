"""Moves results into build/ and out of it, whole or not at all, sparing what is not ours."""

import contextlib
import errno
import shutil
from pathlib import Path

from winoforge.runner.digests import FOLDER, Listing
from winoforge.runner.places import BUILD, STATE, partial_beside

SET_ASIDE = Path(STATE) / "set-aside"


def install(staged: Path, target: Path) -> None:
    """`target` must not exist."""
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        staged.rename(target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        # build/ is a link to another file system.
        partial = partial_beside(target)
        try:
            shutil.move(staged, partial)
            partial.rename(target)
        finally:
            delete(partial)


def delete(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            path.unlink()


def remove_recorded(root: Path, output: str, listing: Listing) -> None:
    """Removes the files that the build wrote, then the folders which that leaves empty."""
    if (root / output).is_symlink():
        (root / output).unlink()
    for name, content in reversed(listing.items()):
        path = root / f"{output}{name}"
        if content == FOLDER:
            if not path.is_symlink():
                shutil.rmtree(path / "__pycache__", ignore_errors=True)
            with contextlib.suppress(OSError):
                path.rmdir()
        elif not path.is_dir():
            delete(path)


def remove_empty_parents(root: Path, output: str) -> None:
    with contextlib.suppress(OSError):
        for parent in Path(output).parents[:-1]:
            with contextlib.suppress(FileNotFoundError):
                (root / parent).rmdir()


def set_aside(root: Path, output: str) -> Path:
    """Moves what somebody else put into one of our folders out of the way. Returns the place."""
    place = wanted = SET_ASIDE / Path(output).relative_to(BUILD)
    number = 1
    while (root / place).exists():
        number += 1
        place = wanted.with_name(f"{wanted.name}.{number}")
    (root / place).parent.mkdir(parents=True, exist_ok=True)
    shutil.move(root / output, root / place)
    return place
