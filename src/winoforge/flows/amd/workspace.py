"""A folder that AMD's tools can work in: they take no space, `$` or bracket in a path."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from winoforge.errors import WinoforgeError
from winoforge.runner.job import Job


def is_plain(path: Path) -> bool:
    """The rule that the Tcl scripts apply as well."""
    return re.fullmatch(r"[A-Za-z0-9_./:+-]+", str(path.resolve())) is not None


@contextmanager
def workspace(job: Job, tool: str) -> Iterator[Path]:
    """The job's own scratch folder if its path allows, else a temporary one."""
    if is_plain(job.work):
        yield job.work
        return
    with tempfile.TemporaryDirectory(prefix="winoforge-", ignore_cleanup_errors=True) as folder:
        if not is_plain(Path(folder)):
            raise WinoforgeError(
                f"{tool} can work neither in {job.root} nor in {Path(folder).parent}. Set "
                "TMPDIR to a folder whose path has only letters, digits, '_', '-' and '.'."
            )
        yield Path(folder)
