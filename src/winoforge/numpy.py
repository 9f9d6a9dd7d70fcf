"""All of NumPy, with products that can run on an FPGA.

    import winoforge.numpy as np

    with np.connect("build", on="sim") as device:
        np.dot(a, b)

While a device is open, `dot`, `matmul`, `correlate`, `convolve` and `acf` may run on its array.
Every other name is NumPy's own.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from importlib import import_module, util
from pathlib import Path
from typing import Any

import numpy

from winoforge.runtime import description
from winoforge.runtime.errors import WinoforgeError
from winoforge.runtime.library import autocorrelation, calls, opening
from winoforge.runtime.library.offloader import Offloader, route

__all__ = [*numpy.__all__, "acf", "connect"]


def connect(
    folder: str | os.PathLike[str],
    on: str | None = None,
    *,
    offload: str = "auto",
    tolerance: float | None = None,
    fallback: bool = False,
    device: str | None = None,
    timeout: float = 10.0,
) -> Offloader:
    """Opens the array of a project's build/ or of a deployment folder, until it is closed.

    on: "emulator", "sim" or a board. Left out: the emulator, or a deployment's board.
    offload: "auto" sends the array the calls that it should do faster, and "always" all it can.
    tolerance: lets floats go there, with no error above this share of the result's largest value.
    fallback: if the board fails, warn and use the CPU.
    device: a PCIe card's nodes, such as "/dev/xdma1", or a board's serial port.
    timeout: the seconds for which a board may stand still.
    """
    opening.check_options(offload, tolerance, timeout)
    path, on = Path(folder).absolute(), on and str(on).lower()
    if (path / description.FILE).is_file():
        found = opening.in_deployment(path, on, device, timeout)
    elif util.find_spec("winoforge.library"):  # a deployment folder has only the runtime
        found = import_module("winoforge.library.build").in_build(path, on, device, timeout)
    else:
        raise WinoforgeError(f"{path}: is not a deployment folder (it has no {description.FILE}).")
    return Offloader(*found, offload, tolerance and float(tolerance), fallback)


class _Routed:
    """Stands for a function, with its text and attributes, and offers its calls to the array."""

    def __init__(self, function: Callable[..., Any], parse: Callable[..., calls.Request]) -> None:
        self.__wrapped__, self.__doc__, self._parse = function, function.__doc__, parse
        self.__name__, self.__module__ = function.__name__, __name__

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return route(
            self.__name__,
            lambda: self._parse(*args, **kwargs),
            lambda: self.__wrapped__(*args, **kwargs),
        )

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__wrapped__, name)

    def __reduce__(self) -> str:
        return self.__name__

    def __repr__(self) -> str:
        return f"<function {__name__}.{self.__name__}>"


dot = _Routed(numpy.dot, calls.dot)
matmul = _Routed(numpy.matmul, calls.matmul)
correlate = _Routed(numpy.correlate, calls.correlate)
convolve = _Routed(numpy.convolve, calls.convolve)
acf = _Routed(autocorrelation.acf, autocorrelation.request)


def __getattr__(name: str) -> Any:
    if name == "__path__":  # with NumPy's, an import would load its submodules a second time
        raise AttributeError(name)
    return getattr(numpy, name)


def __dir__() -> list[str]:
    return sorted({*dir(numpy), *__all__})
