"""From labelled images to a bit-exact CNN accelerator on an FPGA.

The names in `__all__` are the public interface. Every submodule may change between releases.
"""

from typing import TYPE_CHECKING, Any

from winoforge.errors import WinoforgeError

if TYPE_CHECKING:
    from winoforge.api.project import Project
    from winoforge.host.accelerator import Accelerator
    from winoforge.results.build import Results
    from winoforge.results.sweep import Sweep

    __version__: str

__all__ = ["Accelerator", "Project", "Results", "Sweep", "WinoforgeError", "__version__"]

_MODULES = {"Project": "api.project", "Results": "results.build", "Sweep": "results.sweep"}


def __getattr__(name: str) -> Any:
    """Loads on first use, so that importing the package costs nothing."""
    from importlib import import_module, util

    if name == "Accelerator" or name in _MODULES:
        # A deployment folder has this file too, but only the runtime.
        installed = util.find_spec("winoforge.host")
        if name == "Accelerator":
            package = "host" if installed else "runtime"
            return import_module(f"winoforge.{package}.accelerator").Accelerator
        if installed:
            return getattr(import_module(f"winoforge.{_MODULES[name]}"), name)
    if name == "__version__":
        from importlib.metadata import version

        return version("winoforge")
    raise AttributeError(f"module 'winoforge' has no attribute '{name}'")
