"""Whether the parts of a build belong together, as far as the engine's records tell.

A build is not compared with project.yaml: one made with overrides is as good as any.
"""

from pathlib import Path

from winoforge.errors import WinoforgeError
from winoforge.runner.digests import Digests, listing_digest
from winoforge.runner.records import Record, Records

# Every input of this task and of those after it is another task's output, not a user's file.
FIRST_TASK = "quantize"


def check_folder(folder: Path) -> None:
    if not folder.is_dir():
        raise WinoforgeError(f"{folder}: there is no such folder. Run `doit` in the project first.")
    if (folder / "project.yaml").is_file():
        raise WinoforgeError(f"{folder}: is the project. Open its folder build/ instead.")


def check_part(folder: Path, name: str, task: str) -> bool:
    """Refuses `folder/name`, which `task` makes, if it is missing, altered or left behind.

    Returns whether there was a record to tell by.
    """
    if not (folder / name).exists():
        raise WinoforgeError(f"{folder / name}: has not been built. Run `doit {task}`.")
    if folder.name != "build":
        return False
    records = Records(folder.parent)
    record = records.get(task)
    if record is None:
        return False
    path = Path("build", name)
    if Digests(folder.parent).look(path).digest not in _recorded_digests(record, path):
        raise WinoforgeError(f"{folder / name}: was changed outside the build. Run `doit {task}`.")
    if task != "data" and (changed := _changed_input(record, records.all())):
        raise WinoforgeError(
            f"{folder / name}: is out of date, because {changed} has changed since. "
            f"Run `doit {task}`."
        )
    return True


def _recorded_digests(record: Record, path: Path) -> list[str | None]:
    # build/sim is an input of `sim`, which checks it, and the output of an earlier task.
    checked = [digest for name, digest in record.recipe.inputs.values() if name == path.name]
    return checked + [
        listing_digest(listing) if path == Path(output) else listing.get(f"/{path.name}")
        for output, listing in record.outputs.items()
        if Path(output) in (path, path.parent)
    ]


def _changed_input(start: Record, records: list[Record]) -> str | None:
    """Something that `start` was made from, directly or not, and that has been made anew."""
    makers: dict[str, dict[str, Record]] = {}  # by an output's last name, then by its hash
    for record in records:
        for output, listing in record.outputs.items():
            makers.setdefault(Path(output).name, {})[listing_digest(listing)] = record
    pending, seen = [start], {start.name}
    while pending:
        record = pending.pop()
        for name, digest in record.recipe.inputs.values():
            if name not in makers:
                continue
            maker = makers[name].get(digest)
            if maker is None:
                return name
            if maker.name not in seen and record.name != FIRST_TASK and maker.name != "data":
                seen.add(maker.name)
                pending.append(maker)
    return None
