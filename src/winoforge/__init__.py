"""From labelled images to a bit-exact CNN accelerator on an FPGA.

The names in `__all__` are the public interface. Every submodule may change between releases.
"""

from typing import TYPE_CHECKING, Any

from winoforge.errors import WinoforgeError

if TYPE_CHECKING:
    from winoforge.host.accelerator import Accelerator

    __version__: str

__all__ = ["Accelerator", "WinoforgeError", "__version__"]


def __getattr__(name: str) -> Any:
    """Loads on first use, so that importing the package costs nothing."""
    if name == "Accelerator":
        from importlib import import_module, util

        # A deployment folder has this file too, but no `host`.
        package = "host" if util.find_spec("winoforge.host") else "runtime"
        return import_module(f"winoforge.{package}.accelerator").Accelerator
    if name == "__version__":
        from importlib.metadata import version

        return version("winoforge")
    raise AttributeError(f"module 'winoforge' has no attribute '{name}'")
