"""Runs the user's own tasks that make a project's data, model or settings, ahead of a sweep.

They run as `python -m winoforge.sweep.makers REQUEST`, since dodo.py reads its variables on import.
"""

import ast
import itertools
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from winoforge.errors import WinoforgeError
from winoforge.resources import TEMPLATES
from winoforge.runner.commands import Main
from winoforge.runner.tools import tail
from winoforge.runner.variables import read_by_own_code
from winoforge.tasks.assembly import DEFINITION

DODO = "dodo.py"


@dataclass(frozen=True)
class Makers:
    root: Path
    say: Callable[[str], None]

    def make_settings(self, keys: Sequence[str]) -> list[str]:
        """Brings project.yaml up to date. Gives those of `keys` on which the tasks may depend."""
        return self._call([], batches=1, keys=keys)

    def make_sources(self, overrides: Mapping[str, str]) -> None:
        self._call([f"{key}={value}" for key, value in overrides.items()])

    def _call(
        self, words: list[str], batches: int | None = None, keys: Sequence[str] = ()
    ) -> list[str]:
        if not _has_own_code(self.root / DODO):
            return []
        lines = []
        with tempfile.NamedTemporaryFile() as reply:
            request = {"words": words, "batches": batches, "keys": keys, "reply": reply.name}
            with subprocess.Popen(
                [sys.executable, "-P", "-u", "-m", __name__, json.dumps(request)],
                cwd=self.root,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                errors="replace",
            ) as process:
                try:
                    for line in process.stdout or ():
                        lines.append(line)
                        self.say(line.rstrip())
                    process.wait()
                finally:
                    process.terminate()
            if process.returncode:
                raise WinoforgeError(f"{DODO} failed. Its last lines:\n{tail(''.join(lines))}")
            return list(json.load(reply))


def _has_own_code(dodo: Path) -> bool:
    plain = ast.dump(ast.parse((TEMPLATES / "init/dodo.py.txt").read_bytes()))
    try:
        return dodo.exists() and ast.dump(ast.parse(dodo.read_bytes())) != plain
    except (SyntaxError, ValueError):  # doit will say what is wrong
        return True


def _make(words: list[str], batches: int | None, keys: list[str], reply: str) -> int:
    def sources(*project: Any) -> Iterable[Sequence[Path]]:
        return itertools.islice(DEFINITION.sources(*project), batches)

    main = Main(replace(DEFINITION, sources=sources), Path.cwd(), with_dodo=True, sources_only=True)
    status = main.run(["run", *words])
    Path(reply).write_text(json.dumps(read_by_own_code(keys, Path.cwd())), encoding="utf-8")
    return status


if __name__ == "__main__":
    sys.exit(_make(**json.loads(sys.argv[1])))
