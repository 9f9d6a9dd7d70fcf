"""`winoforge sweep`: every combination of some settings, compared."""

import argparse
import sys
from pathlib import Path

from winoforge.errors import WinoforgeError


def register(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = commands.add_parser(
        "sweep",
        help="build every combination of some settings, and compare them",
        description="Run it in a project's folder. It leaves build/ as it is.",
        epilog="Example: winoforge sweep hardware.multipliers=16,32,64 quantize.bits=6,8",
    )
    parser.add_argument("words", nargs="+", metavar="KEY=A,B,C", help="a key, and values to try")
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("sweep.csv"),
        metavar="FILE.csv",
        help="the CSV to write, with the page beside it as FILE.html (default: sweep.csv)",
    )
    parser.add_argument(
        "--task",
        action="append",
        default=[],
        help="a task to run besides plan, such as sim, which counts the cycles; may be repeated",
    )
    parser.add_argument("-n", dest="jobs", type=int, default=0, help="most tasks to run at once")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    from winoforge.results.sweep import page_beside
    from winoforge.runner.commands import signals_unwind
    from winoforge.sweep.grid import parse_grid
    from winoforge.sweep.run import run_sweep

    if arguments.jobs < 0:
        raise WinoforgeError("-n must be the number of tasks to run at once, such as `-n 2`.")
    grid = parse_grid(arguments.words)
    page_beside(arguments.out)
    terminal = Console(stderr=True)
    live = Live(console=terminal, auto_refresh=False, transient=True, redirect_stdout=False)

    def show(status: str, running: list[str]) -> None:
        text = Text("\n".join([status, *running]), style="dim", no_wrap=True, overflow="ellipsis")
        live.update(text, refresh=True)

    def say(line: str) -> None:
        terminal.out(line, highlight=False)

    try:
        with signals_unwind(), live:
            sweep = run_sweep(Path.cwd(), grid, arguments.task, arguments.jobs, say, show)
    except KeyboardInterrupt:
        print("Stopped. Finished tasks are kept; run the sweep again to go on.", file=sys.stderr)
        raise
    page = sweep.save(arguments.out)
    print(f"{sweep}\nWrote {arguments.out} and {page}.")
    if not sweep.built:
        raise WinoforgeError("No combination could be built.")
    return 0
