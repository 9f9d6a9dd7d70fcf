"""The process that does a `Project`'s work: `python -m winoforge.api.child`, in its folder.

The request is a line of JSON on standard input, and the end of that input means "stop". The output
is what the command would print, with events among it.
"""

import json
import os
import signal
import sys
import threading
from pathlib import Path
from typing import Any

from doit.exceptions import UnmetDependency

from winoforge.api.process import EVENT
from winoforge.errors import WinoforgeError
from winoforge.results.read import read_results
from winoforge.runner.commands import Main, signals_unwind
from winoforge.runner.console import Console
from winoforge.runner.places import BUILD
from winoforge.tasks.assembly import DEFINITION

_OUTPUT = sys.stdout  # doit replaces sys.stdout while a user's Python action runs


def _emit(**event: Any) -> None:
    _OUTPUT.write(f"{EVENT}{json.dumps(event)}\n")
    _OUTPUT.flush()


class _Reporting(Console):
    def tick(self) -> None:
        super().tick()
        _emit(status=self.tally(), running=[" ".join(line) for line in self.running().values()])

    def add_failure(self, task: Any, failure: Any) -> None:
        super().add_failure(task, failure)
        if not isinstance(failure, UnmetDependency):
            _emit(error=f"{task.name} failed.\n{failure.get_msg().rstrip()}")

    def conclude(self, lines: list[str]) -> None:
        super().conclude(lines)
        _emit(status=self.tally(), running=[])
        if not self.failed:
            current = {*self.ran, *self.current, *self.builder.restored}
            ours = current & self.builder.graph.steps.keys()
            results = read_results(self.builder.root / BUILD, ours)
            _emit(result=results.model_dump() | {"tasks": sorted(current)})


def _build(words: list[str], jobs: int) -> int:
    main = Main(DEFINITION, Path.cwd(), with_dodo=Path("dodo.py").exists(), console=_Reporting)
    return main.run(["run", *(["-n", str(jobs)] if jobs else []), *words])


def _sweep(grid: dict[str, list[Any]], tasks: list[str], jobs: int) -> int:
    from winoforge.sweep.run import run_sweep

    def show(status: str, running: list[str]) -> None:
        _emit(status=status, running=running)

    try:
        with signals_unwind():
            sweep = run_sweep(Path.cwd(), grid, tasks, jobs, print, show)
    except (WinoforgeError, OSError) as error:
        _emit(error=str(error))
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    show(f"Built {len(sweep.built)} of {len(sweep)} combinations.", [])
    _emit(result={"rows": [row.model_dump() for row in sweep], "computed": sweep.computed})
    return 0


def _stop_at_the_end_of(lifeline: int) -> None:
    """The pipe closes however the caller dies. The group holds the user's own tasks too."""
    os.read(lifeline, 1)
    os.killpg(0, signal.SIGTERM)


def main() -> int:
    request = json.loads(sys.stdin.readline())
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    lifeline = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    threading.Thread(target=_stop_at_the_end_of, args=(lifeline,), daemon=True).start()
    return _sweep(**request) if "grid" in request else _build(**request)


if __name__ == "__main__":
    sys.exit(main())
