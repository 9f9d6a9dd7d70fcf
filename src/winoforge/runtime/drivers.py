"""Every driver, by the `kind` that accelerator.json gives. A deployment folder has only its own."""

from importlib import import_module

from winoforge.runtime.description import Hardware
from winoforge.runtime.errors import WinoforgeError
from winoforge.runtime.transport import Driver

DRIVERS = {"pcie": "xdma:Xdma", "zynq": "zynq:Zynq", "ecp5": "uart:Uart", "uart": "uart:NamedUart"}


def driver_for(hardware: Hardware) -> type[Driver]:
    if hardware.kind not in DRIVERS:
        raise WinoforgeError(
            f"{hardware.board}: there is no driver of kind '{hardware.kind}'. Upgrade winoforge."
        )
    module, name = DRIVERS[hardware.kind].split(":")
    driver: type[Driver] = getattr(import_module(f"winoforge.runtime.{module}"), name)
    return driver
