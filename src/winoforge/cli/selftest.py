"""`winoforge selftest`: the command that boards have too, here on any build."""

from __future__ import annotations

import argparse

import winoforge
from winoforge.runtime import selftest_command


def register(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    selftest_command.register(commands, lambda: winoforge.Accelerator)
