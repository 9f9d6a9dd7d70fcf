"""`winoforge predict`: the command that boards have too, here on any build."""

from __future__ import annotations

import argparse

import winoforge
from winoforge.runtime import predict_command


def register(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    predict_command.register(commands, lambda: winoforge.Accelerator)
