"""Every driver, by the `kind` that accelerator.json gives. A deployment folder has only its own."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from winoforge.runtime.description import Hardware
from winoforge.runtime.errors import WinoforgeError
from winoforge.runtime.transport import Driver

if TYPE_CHECKING:
    from winoforge.runtime.array.connection import Connection

DRIVERS = {"pcie": "xdma:Xdma", "zynq": "zynq:Zynq", "ecp5": "uart:Uart", "uart": "uart:NamedUart"}
# An array has one driver, which reaches it through one of these.
CONNECTIONS = {
    "pcie": "array.xdma:Card",
    "zynq": "array.zynq:Overlay",
    "ecp5": "array.uart:SerialConnection",
    "uart": "array.uart:NamedSerialConnection",
}


def driver_for(hardware: Hardware) -> type[Driver]:
    name = "array.network:Network" if hardware.array else _entry(DRIVERS, hardware)
    driver: type[Driver] = _imported(name)
    return driver


def connection_for(hardware: Hardware) -> type[Connection]:
    connection: type[Connection] = _imported(_entry(CONNECTIONS, hardware))
    return connection


def _entry(table: dict[str, str], hardware: Hardware) -> str:
    if hardware.kind not in table:
        raise WinoforgeError(
            f"{hardware.board}: there is no driver of kind '{hardware.kind}'. Upgrade winoforge."
        )
    return table[hardware.kind]


def _imported(entry: str) -> Any:
    module, name = entry.split(":")
    return getattr(import_module(f"winoforge.runtime.{module}"), name)
