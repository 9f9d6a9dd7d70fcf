"""Checks what `connect` is given, and finds the array of a deployment folder."""

from __future__ import annotations

import json
import math
from collections.abc import Callable
from dataclasses import asdict
from numbers import Real
from pathlib import Path
from typing import NamedTuple

from winoforge.runtime.array.board import open_board
from winoforge.runtime.array.device import Device
from winoforge.runtime.description import Hardware, load_hardware
from winoforge.runtime.drivers import connection_for
from winoforge.runtime.errors import WinoforgeError
from winoforge.runtime.library.machine import Machine

FILE = "library.json"  # beside accelerator.json, with what that leaves out of a `Machine`
VERSION = 1


class Found(NamedTuple):
    on: str
    machine: Machine
    open: Callable[[], Device]  # an error from this is a fault of the board


def check_options(offload: object, tolerance: object, timeout: object) -> None:
    if offload not in ("auto", "always"):
        raise WinoforgeError(f"offload is {offload!r}. It must be 'auto' or 'always'.")
    if tolerance is not None and not (isinstance(tolerance, Real) and 0 < float(tolerance) < 1):
        raise WinoforgeError(
            f"The tolerance is {tolerance!r}. It is a share of the result's largest value, so it "
            "must lie between 0 and 1, such as 1e-6."
        )
    if not (isinstance(timeout, Real) and 0 < float(timeout) < math.inf):
        raise WinoforgeError(f"The timeout is {timeout!r}. It must be some seconds above 0.")


def save_machine(folder: Path, machine: Machine) -> None:
    stored = {"version": VERSION, **asdict(machine)}
    del stored["shape"], stored["memory_bytes"]
    (folder / FILE).write_text(json.dumps(stored, indent=2) + "\n")


def in_deployment(folder: Path, on: str | None, device: str | None, timeout: float) -> Found:
    hardware, path = load_hardware(folder), folder / FILE
    if hardware.weights or not (hardware.array and hardware.memory_bytes):
        raise WinoforgeError(
            f"{folder}: was built for a network. winoforge.numpy needs the folder of a project "
            "with `library: {}`."
        )
    if on not in (None, hardware.board):
        raise WinoforgeError(
            f"{folder}: this deployment folder runs on {hardware.board} alone. "
            "For anything else, open the project's build folder."
        )
    try:
        stored = dict(json.loads(path.read_bytes()))
        if stored.pop("version") > VERSION:
            raise WinoforgeError(f"{path}: a newer winoforge wrote this. Upgrade winoforge.")
        machine = Machine(hardware.array, hardware.memory_bytes, **stored)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise WinoforgeError(
            f"{path}: cannot be read ({error}). Copy the deployment folder again."
        ) from error
    return on_board(hardware, machine, folder, device, timeout)


def on_board(
    hardware: Hardware, machine: Machine, folder: Path, device: str | None, timeout: float
) -> Found:
    """`folder` is where the bitstream lies."""
    connection_for(hardware).check_device(hardware, device)
    return Found(hardware.board, machine, lambda: open_board(hardware, folder, device, timeout))
