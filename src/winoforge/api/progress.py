"""How a `Project` shows its work: not at all, as `doit` does, or in one output of a notebook."""

import sys
from collections import deque
from typing import Any

from winoforge.results.markup import markup

LOG_LINES = 200


class Progress:
    """Shows only warnings."""

    def say(self, line: str) -> None:
        if line.startswith("warning: "):
            print(line, file=sys.stderr, flush=True)

    def show(self, status: str, running: list[str]) -> None:
        """Called several times a second."""


class Printed(Progress):
    def say(self, line: str) -> None:
        print(line, flush=True)


class InNotebook(Progress):
    def __init__(self) -> None:
        self._log = deque[str](maxlen=LOG_LINES)
        self._shown = self._bundle("Starting.", [])
        display = sys.modules["IPython.display"].display
        self._output = display(self._shown, raw=True, display_id=True)

    def say(self, line: str) -> None:
        super().say(line)
        self._log.append(line)

    def show(self, status: str, running: list[str]) -> None:
        if (bundle := self._bundle(status, running)) != self._shown:
            self._output.update(bundle, raw=True)
            self._shown = bundle

    def _bundle(self, status: str, running: list[str]) -> dict[str, str]:
        html = markup("progress", status=status, running=running, log=self._log)
        return {"text/html": html, "text/plain": "\n".join([status, *running])}


def progress_for(wanted: bool) -> Progress:
    if not wanted:
        return Progress()
    ipython: Any = sys.modules.get("IPython")
    return InNotebook() if ipython and hasattr(ipython.get_ipython(), "kernel") else Printed()
