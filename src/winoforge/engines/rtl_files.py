"""Which hand-written SystemVerilog files a layer is made of."""

import re
from collections.abc import Iterable
from pathlib import Path

from winoforge.kernels.sources import Rtl
from winoforge.resources import RTL_SRC

_INSTANCE = re.compile(r"^\s+(wf_\w+)\s", re.MULTILINE)


def layer_kernels(body: Rtl, loaded: bool = False) -> list[Path]:
    modules = [instance.module for instance in body.instances]
    return kernel_files([*modules, "wf_adapt", *["wf_load"] * loaded] if modules else [])


def link_kernels(loaded: bool = False) -> list[Path]:
    return kernel_files(("wf_fifo", "wf_fork", *["wf_deal"] * loaded))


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
