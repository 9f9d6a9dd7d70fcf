"""doit's program and commands, as subclasses. `list`, `info`, `clean` and `forget` stay doit's."""

import contextlib
import signal
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from doit import Globals, cmd_clean, cmd_forget, cmd_help, cmd_info, cmd_list, cmd_run
from doit.action import CmdAction, PythonAction
from doit.cmd_base import get_loader
from doit.dependency import Dependency
from doit.doit_cmd import DoitMain
from doit.exceptions import InvalidCommand

from winoforge.errors import WinoforgeError
from winoforge.runner.blueprint import Definition
from winoforge.runner.console import Console
from winoforge.runner.loader import Loader
from winoforge.runner.records import Records
from winoforge.runner.run import run
from winoforge.runner.variables import assignments


@contextlib.contextmanager
def signals_unwind() -> Iterator[None]:
    """A signal to end does what Ctrl-C does, so that tasks and cluster jobs are stopped first."""

    def interrupt(number: int, _: object) -> None:
        raise KeyboardInterrupt(number)

    in_main_thread = threading.current_thread() is threading.main_thread()
    signals = (signal.SIGTERM, signal.SIGHUP) if in_main_thread else ()
    heeded = [number for number in signals if signal.getsignal(number) == signal.SIG_DFL]
    for number in heeded:
        signal.signal(number, interrupt)
    try:
        yield
    finally:
        for number in heeded:
            signal.signal(number, signal.SIG_DFL)


@contextlib.contextmanager
def plain_errors() -> Iterator[None]:
    """A message and an exit status in place of a traceback."""
    try:
        with signals_unwind():
            yield
    except BrokenPipeError:
        raise SystemExit(128 + signal.SIGPIPE) from None
    except (WinoforgeError, OSError) as error:
        raise InvalidCommand(str(error)) from error
    except KeyboardInterrupt as stop:
        print("Stopped. Finished tasks are kept; run doit again to go on.", file=sys.stderr)
        raise SystemExit(128 + (stop.args[0] if stop.args else signal.SIGINT)) from None


class _Plain:
    def parse_execute(self, in_args: list[str]) -> Any:
        with plain_errors():
            return super().parse_execute(in_args)  # type: ignore[misc]


class Run(_Plain, cmd_run.Run):  # type: ignore[misc]
    """doit's options, with our scheduler in place of its runners."""

    def get_backends(self) -> Any:
        self.backends = super().get_backends()
        return self.backends

    def execute(self, params: Any, args: list[str]) -> int:
        typed_verbosity = params["verbosity"] != self.cmdparser["verbosity"].default
        self.loader.setup(params)
        params.update_defaults(self.loader.load_doit_config())
        self.check_minversion(params.get("minversion"))
        # doit's own `run` publishes these three for the tasks to read.
        CmdAction.STRING_FORMAT = params.get("action_string_formatting", "old")
        PythonAction.pm_pdb = params["pdb"]
        Globals.dep_manager = self.dep_manager = Dependency(
            self.backends[params["backend"]],
            str(self.loader.root / params["dep_file"]),
            checker_cls=self.get_checker_cls(params["check_file_uptodate"]),
            codec_cls=self.get_codec_cls(params["codec_cls"]),
        )
        options = {**params, "force_verbosity": typed_verbosity, "console": self.loader.console}
        options["sources_only"] = self.loader.sources_only
        if isinstance(params["reporter"], str):
            options["reporter"] = self.reporters[params["reporter"]]
        names = list(args or params.get("default_tasks") or ())
        return run(self.loader.open(self, args), names, self.dep_manager, options)


class Forget(_Plain, cmd_forget.Forget):  # type: ignore[misc]
    dep_manager: Any

    def cover(self, records: Records, names: list[str]) -> None:
        """Called by the loader, with the tasks that the command line stands for."""
        self.dep_manager = _BothMemories(self.dep_manager, records)
        self.sel_tasks = names


class _BothMemories:
    """doit's database, which serves the user's tasks, and the records of our steps."""

    def __init__(self, database: Any, records: Records) -> None:
        self.database = database
        self.records = records
        self.close = database.close

    def remove(self, name: str) -> None:
        self.database.remove(name)
        self.records.forget(name)

    def remove_all(self) -> None:
        self.database.remove_all()
        for record in self.records.all():
            self.records.forget(record.name)


def _plain(command: Any) -> type:
    return type(command.__name__, (_Plain, command), {})


class Main(DoitMain):  # type: ignore[misc]
    """doit for the project in `root`: `Main(definition, root).run(["plan", "seed=1"])`.

    With `with_dodo`, the user's tasks are loaded too. They name files from the current folder, so
    it then becomes `root`, as under doit itself. Without it, the current folder plays no part.
    With `sources_only`, `run` runs just those of the user's tasks that make what the build reads.
    """

    DOIT_CMDS = (
        *DoitMain.DOIT_CMDS,  # of two with one name, the later counts
        *map(_plain, (cmd_clean.Clean, cmd_help.Help, cmd_info.Info, cmd_list.List)),
        Forget,
        Run,
    )

    def __init__(
        self,
        definition: Definition,
        root: Path,
        *,
        with_dodo: bool = False,
        console: type[Console] = Console,
        sources_only: bool = False,
    ) -> None:
        super().__init__(**({} if with_dodo else {"config_filenames": ()}))
        dodo = get_loader(self.config) if with_dodo else None
        self.task_loader = Loader(definition, root.absolute(), dodo)
        self.task_loader.console = console
        self.task_loader.sources_only = sources_only

    def process_args(self, cmd_args: list[str]) -> Any:
        self.task_loader.variables = assignments(cmd_args)
        return super().process_args(cmd_args)

    def run(self, all_args: list[str]) -> int:
        with self.task_loader.held:
            return super().run(all_args) or 0
