"""What each task last made and from what: a file a task, written as soon as the task ends."""

from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote

from winoforge.runner.digests import Listing
from winoforge.runner.places import STATE, read_sealed, write_sealed
from winoforge.runner.recipe import Recipe

VERSION = 1


@dataclass(frozen=True)
class Record:
    name: str
    recipe: Recipe
    outputs: dict[str, Listing]
    manifest: str | None = None
    forgotten: bool = False  # by `doit forget`: compute it again, whatever the cache holds


class Records:
    def __init__(self, root: Path) -> None:
        self._folder = root / STATE / "records"
        found = (_read(file) for file in sorted(self._folder.glob("*.record")))
        self._records = {record.name: record for record in found if record}

    def get(self, name: str) -> Record | None:
        return self._records.get(name)

    def all(self) -> list[Record]:
        return list(self._records.values())

    def put(self, record: Record) -> None:
        body = vars(record) | {"recipe": vars(record.recipe)}
        write_sealed(self._file(record.name), {"version": VERSION, "record": body})
        self._records[record.name] = record

    def forget(self, name: str) -> None:
        if record := self.get(name):
            self.put(replace(record, forgotten=True))

    def drop(self, name: str) -> None:
        self._records.pop(name, None)
        self._file(name).unlink(missing_ok=True)

    def _file(self, name: str) -> Path:
        return self._folder / f"{file_name(name)}.record"


def file_name(task: str) -> str:
    return quote(task.replace(":", "."), safe="")


def _read(file: Path) -> Record | None:
    """A record that is damaged, or of another version, is as good as none."""
    content = read_sealed(file)
    if content.get("version") != VERSION:
        return None
    body = content["record"]
    return Record(**body | {"recipe": Recipe(**body["recipe"])})
