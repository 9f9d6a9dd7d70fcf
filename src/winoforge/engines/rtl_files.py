"""Which hand-written SystemVerilog files a layer is made of."""

import re
from collections.abc import Iterable
from pathlib import Path

from winoforge.resources import RTL_SRC

# The kernel that does each algorithm's arithmetic, then the others that its wrapper instantiates.
_MODULES = {
    "direct": ("wf_convolve", "wf_window", "wf_adapt"),
    "depthwise": ("wf_convolve", "wf_window", "wf_adapt"),
    "winograd2": ("wf_winograd", "wf_winograd_raster", "wf_window", "wf_adapt"),
    "winograd4": ("wf_winograd", "wf_winograd_raster", "wf_window", "wf_adapt"),
    "pool": ("wf_pool", "wf_window", "wf_adapt"),
    "global_pool": ("wf_global_pool", "wf_adapt"),
    "lookup": ("wf_lookup", "wf_rom", "wf_adapt"),
    "add": ("wf_add", "wf_adapt"),
    "concat": ("wf_concat", "wf_adapt"),
    "fused": (),
}
_INSTANCE = re.compile(r"^\s+(wf_\w+)\s", re.MULTILINE)


def arithmetic_module(algorithm: str) -> str | None:
    return next(iter(_MODULES[algorithm]), None)


def layer_kernels(algorithm: str) -> list[Path]:
    return kernel_files(_MODULES[algorithm])


def link_kernels() -> list[Path]:
    return kernel_files(("wf_fifo", "wf_fork"))


def kernel_files(modules: Iterable[str]) -> list[Path]:
    """The files of `modules`, and of all that they instantiate."""
    found: set[Path] = set()
    waiting = list(modules)
    while waiting:
        file = RTL_SRC / f"{waiting.pop()}.sv"
        if file not in found:
            found.add(file)
            waiting += _INSTANCE.findall(file.read_text("utf-8"))
    return sorted(found)
