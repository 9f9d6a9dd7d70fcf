"""What a person sees of a run. It is a doit reporter, and works beside any other that is chosen."""

import threading
import time
from typing import Any, TextIO

from doit.exceptions import UnmetDependency
from doit.reporter import ZeroReporter

from winoforge.runner.builder import Builder

# Without a terminal, a running task gets a line at most this often, and at least this often.
SECONDS_BETWEEN_LINES = (10, 120)


class Console(ZeroReporter):  # type: ignore[misc]
    def __init__(self, stream: TextIO, builder: Builder, *, show_logs: bool) -> None:
        super().__init__(stream, {})
        self.stream = stream
        self.builder = builder
        self.show_logs = show_logs
        self.ran: list[str] = []
        self.current: list[str] = []
        self.failed: list[str] = []
        self._started: dict[str, float] = {}
        self._shown: dict[str, tuple[float, str]] = {}
        self._live: Any = None
        self._lock = threading.Lock()

    def say(self, text: str) -> None:
        text = text.encode(errors="backslashreplace").decode()
        with self._lock:
            if self._live:
                self._live.console.out(text, highlight=False)
            else:
                self.stream.write(f"{text}\n")
                self.stream.flush()

    def execute_task(self, task: Any) -> None:
        if task.actions:
            self._started[task.name] = time.monotonic()
            self.say(f".  {task.title()}")

    def add_success(self, task: Any) -> None:
        if task.name not in self._started:
            return
        seconds = time.monotonic() - self._started.pop(task.name)
        self.ran.append(task.name)
        log = self.builder.workspace.log(task.name)
        if self.show_logs and log.is_file() and log.stat().st_size:
            self.say(log.read_text(encoding="utf-8", errors="replace").rstrip())
        if seconds >= SECONDS_BETWEEN_LINES[0]:
            self.say(f"   {task.name} took {_clock(seconds)}")

    def add_failure(self, task: Any, failure: Any) -> None:
        self._started.pop(task.name, None)
        if not isinstance(failure, UnmetDependency):
            self.failed.append(task.name)
            self.say(f"ERROR: {task.name} failed.\n{failure.get_msg().rstrip()}")

    def skip_uptodate(self, task: Any) -> None:
        if task.name in self.builder.restored:
            self.say(f"-- {task.name} (from the cache)")
        elif task.actions:
            self.current.append(task.name)

    def running(self) -> dict[str, tuple[str, str]]:
        return {name: running_line(self.builder, name, at) for name, at in self._started.items()}

    def tick(self) -> None:
        """Shows how far the running tasks are."""
        now = time.monotonic()
        lines = self.running()
        if self.stream.isatty():
            self._redraw([f"{head} {text}" for head, text in lines.values()])
            return
        shortest, longest = SECONDS_BETWEEN_LINES
        for name, (head, text) in lines.items():
            when, shown = self._shown.get(name, (self._started[name], ""))
            if now - when >= (longest if text == shown else shortest):
                self._shown[name] = (now, text)
                self.say(f"{head} {text}".rstrip())

    def close(self) -> None:
        with self._lock:
            if self._live:
                self._live.stop()
            self._live = None

    def conclude(self, lines: list[str]) -> None:
        """Called once, after the last task and while the project is still locked."""
        self.say("\n".join([self.tally(), *lines]))

    def tally(self) -> str:
        counts = {
            "ran": len(self.ran),
            "from the cache": len(self.builder.restored),
            "up to date": len(self.current),
            "failed": len(self.failed),
        }
        parts = [f"{count} {what}" for what, count in counts.items() if count]
        return f"Tasks: {', '.join(parts) or 'none'}."

    def _redraw(self, lines: list[str]) -> None:
        from rich.console import Console as Terminal
        from rich.live import Live
        from rich.text import Text

        with self._lock:
            if self._live is None:
                self._live = Live(
                    console=Terminal(file=self.stream),
                    auto_refresh=False,
                    transient=True,
                    redirect_stdout=False,
                    redirect_stderr=False,
                )
                self._live.start()
            text = Text("\n".join(lines), style="dim", no_wrap=True, overflow="ellipsis")
            self._live.update(text, refresh=True)


def running_line(builder: Builder, name: str, started: float) -> tuple[str, str]:
    """A task's name with its time so far, and what it says that it is doing."""
    head = f"   {name} [{_clock(time.monotonic() - started)}]"
    try:
        file = builder.attempts[name] / "progress"
        return head, " ".join(file.read_text(encoding="utf-8", errors="replace").split())
    except (KeyError, OSError):
        return head, ""


def _clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}:{rest:02}"
