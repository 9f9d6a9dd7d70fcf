"""A project's folder as the runner sees it: the lock, the records and the files they stand for."""

import contextlib
import fcntl
import os
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from winoforge.errors import WinoforgeError
from winoforge.runner import outputs
from winoforge.runner.code import Code
from winoforge.runner.digests import Digests, Listing, listing_digest, listing_of
from winoforge.runner.launch import remove_attempt
from winoforge.runner.places import STATE, write_atomically
from winoforge.runner.records import Record, Records, file_name


@contextlib.contextmanager
def locked(root: Path, holder: str = "doit") -> Iterator[None]:
    """The kernel lets go of the lock however its holder ends, so none is ever left behind."""
    (root / STATE).mkdir(exist_ok=True)
    name = "lock" if holder == "doit" else f"{holder}.lock"
    with (root / STATE / name).open("a+", encoding="utf-8", errors="replace") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            file.seek(0)
            raise WinoforgeError(
                f"Another {holder} (process {file.read(20).strip() or 'unknown'}) is already "
                f"running in {root}. Wait for it to end, or stop it."
            ) from None
        file.truncate(0)
        print(os.getpid(), file=file, flush=True)
        if not (root / STATE / ".gitignore").exists():
            write_atomically(root / STATE / ".gitignore", b"*\n")
        yield


class Workspace:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.digests = Digests(root)
        self.code = Code(root)
        self.records = Records(root)
        self.say: Callable[[str], None] = print

    def log(self, task: str) -> Path:
        return self.root / STATE / "logs" / f"{file_name(task)}.log"

    def new_attempt(self, task: str) -> Path:
        folder = self.root / STATE / "work"
        folder.mkdir(parents=True, exist_ok=True)
        return Path(tempfile.mkdtemp(prefix=f"{file_name(task)}-", dir=folder))

    def remove_attempts(self) -> None:
        for attempt in (self.root / STATE / "work").glob("*"):
            remove_attempt(attempt)

    def altered(self, record: Record) -> list[str]:
        """The outputs that are no longer as the task left them."""
        return [
            output
            for output, listing in record.outputs.items()
            if self.digests.look(Path(output)).digest != listing_digest(listing)
        ]

    def remove(self, record: Record) -> None:
        """Removes a result's own files, and forgets it."""
        self._remove_files(record)
        for output in [*record.outputs, *filter(None, [record.manifest])]:
            outputs.remove_empty_parents(self.root, output)
        self.records.drop(record.name)

    def make_room(self, task: str, paths: list[str]) -> None:
        """Afterwards none of `paths` exists. The record stays until a new one replaces it.

        What no record accounts for may be a user's, so it is moved rather than deleted.
        """
        record = self.records.get(task)
        if record:
            for output in self.altered(record):
                if (self.root / output).exists():
                    self.say(f"{output} was changed outside the build, and is being replaced.")
            self._remove_files(record)
        for output in paths:
            if (self.root / output).exists():
                place = outputs.set_aside(self.root, output)
                self.say(f"{output} held files that the build has no record of. Moved to {place}.")
            outputs.delete(self.root / output)

    def remove_if_equal(self, listings: dict[str, Listing]) -> None:
        for output, listing in listings.items():
            if listing_of(self.root / output) == listing:
                outputs.delete(self.root / output)

    def save_memos(self) -> None:
        self.digests.save()
        self.code.save()

    def _remove_files(self, record: Record) -> None:
        if record.manifest:
            outputs.delete(self.root / record.manifest)
        for output, listing in record.outputs.items():
            outputs.remove_recorded(self.root, output, listing)
