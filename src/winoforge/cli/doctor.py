"""`winoforge doctor`: what this machine has, and what each missing thing would enable."""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from winoforge.errors import WinoforgeError

if TYPE_CHECKING:
    from winoforge.config.project import Settings

Row = tuple[str, str, str]


def register(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    parser = commands.add_parser(
        "doctor",
        help="list the tools, boards and devices found",
        description="Lists what is found, and what each missing thing would enable. "
        "It sends nothing to any device.",
    )
    parser.set_defaults(run=doctor)


def doctor(arguments: argparse.Namespace) -> int:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    from winoforge.config.load import load_project

    root, console = Path.cwd(), Console(highlight=False, markup=False)
    project = None
    if (root / "project.yaml").is_file():
        try:
            project = load_project(root, {})
        except WinoforgeError as error:
            console.print(f"The project's settings are left out. {error}\n")
    for heading, rows in (
        (("Tool", "Found", "Enables"), _tools(root, project)),
        (("Board", "Part", "In this project"), _boards(root, project)),
        (("Device", "Found", "Enables"), _devices()),
    ):
        table = Table(box=None, pad_edge=False)
        for title in heading:
            table.add_column(title, overflow="fold")
        for row in rows:
            table.add_row(*map(Text, row))
        console.print(table, "")
    return 0


def _tools(root: Path, project: Settings | None) -> Iterator[Row]:
    from winoforge.flows.table import FLOWS
    from winoforge.runner.tools import KNOWN, find_tool

    vendor = project.vendor if project else None
    settings = {"vivado": vendor.vivado, "vitis-hls": vendor.vitis_hls} if vendor else {}
    tools = {
        "g++": "csim",
        "verilator": "sim",
        **{name: enables for flow in FLOWS.values() for name, enables in flow.tools.items()},
        "openFPGALoader": "program",
    }
    for name, enables in tools.items():
        setting = settings.get(name)
        tool = find_tool(name, root / Path(setting).expanduser() if setting else None)
        yield (
            name,
            tool.version.partition(" (git")[0] if tool else f"no. {KNOWN[name].install}",
            enables,
        )


def _boards(root: Path, project: Settings | None) -> Iterator[Row]:
    from winoforge.config.board import board_files
    from winoforge.flows.boards import open_board

    listed = {name.lower() for name in project.boards} if project else set()
    for name in sorted(board_files(root)):
        try:
            part = open_board(root, name).part
        except WinoforgeError as error:
            part = str(error)
        built = (root / "build" / name / "bitstream.json").is_file()
        state = "listed, with a bitstream" if built else "listed, with no bitstream yet"
        yield name, part, state if name in listed else "no"


def _devices() -> Iterator[Row]:
    from winoforge.links.table import LINKS

    return (link.devices() for link in LINKS.values())
