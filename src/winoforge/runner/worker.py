"""The process in which one stage runs: `python -m winoforge.runner.worker REQUEST FOLDER`."""

import hashlib
import importlib
import json
import os
import select
import signal
import sys
import threading
import traceback
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from winoforge.errors import WinoforgeError
from winoforge.runner.collector import collect_rarely, keep_what_exists
from winoforge.runner.job import Job
from winoforge.runner.places import write_sealed
from winoforge.runner.tools import Tool


class KeyedCode:
    """Lets the stage import exactly the code that its key covers, and never from a .pyc."""

    def __init__(self, hashes: dict[str, str]) -> None:
        self.hashes = hashes
        self.packages = {name.partition(".")[0] for name in hashes}

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name.partition(".")[0] not in self.packages:
            return None
        spec = PathFinder.find_spec(name, path)
        if spec and isinstance(spec.loader, SourceFileLoader):
            if name not in self.hashes:
                raise RuntimeError(
                    f"No key covers {name}. Import it, or name it in `Step.modules`."
                )
            spec.loader = _CheckedLoader(name, spec.loader.path, self.hashes[name])
        return spec


class _CheckedLoader(SourceFileLoader):
    def __init__(self, name: str, path: str, digest: str) -> None:
        super().__init__(name, path)
        self.digest = digest

    def get_code(self, fullname: str) -> CodeType:
        source = self.get_data(self.path)
        if hashlib.sha256(source).hexdigest() != self.digest:
            raise WinoforgeError(
                f"{self.path} is not the code that this build started with. Run doit again; "
                "on a cluster, install the same winoforge everywhere."
            )
        return self.source_to_code(source, self.path)


def _end_with_the_build(lifeline: int, request: Path) -> None:
    """The pipe closes however the parent dies. A build on another host withdraws its request."""
    while not select.select([lifeline], [], [], 0.5)[0] and request.exists():
        pass
    os.killpg(0, signal.SIGKILL)


def _run(request: dict[str, Any], folder: Path) -> list[str]:
    job = Job(
        params=request["params"],
        inputs={role: Path(path) for role, path in request["inputs"].items()},
        root=Path(request["root"]),
        work=(folder / "work").resolve(),
        staging=folder / "out",
        log=Path(request["log"]),
        threads=request["threads"],
        tools={name: Tool(name, tuple(command)) for name, command in request["tools"].items()},
        progress_file=folder.parent / "progress",
    )
    module, _, function = request["run"].partition(":")
    if request["import_from"] not in sys.path:
        sys.path.append(request["import_from"])
    sys.meta_path.insert(0, KeyedCode(request["code"]))
    getattr(importlib.import_module(module), function)(job)
    return job.warnings


def main(request: Path, folder: Path) -> None:
    lifeline = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    threading.Thread(target=_end_with_the_build, args=(lifeline, request), daemon=True).start()
    collect_rarely()
    reply: dict[str, Any]
    try:
        reply = {"warnings": _run(json.loads(request.read_bytes()), folder)}
    except WinoforgeError as error:
        reply = {"error": str(error)}
    except MemoryError:
        reply = {"error": "Memory ran out. Run fewer tasks at once, with `doit -n 1`."}
    except OSError as error:
        reply = {"error": str(error)}
        traceback.print_exc()
    write_sealed(folder / "reply", reply)
    keep_what_exists()


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
