"""Which hand-written files go into a layer's C++ folder."""

import re
from pathlib import Path

from winoforge.resources import HLS_SRC


def copied_files(header: str, cosim: bool) -> list[Path]:
    """A kernel's header with all that they include, the script, and the bench's files."""
    names = ["wf_ports.h", header]
    for name in names:
        included = re.findall(r'#include "(wf_\w+\.h)"', (HLS_SRC / name).read_text("utf-8"))
        names += [other for other in included if other not in names]
    bench = ["sim/wf_endpoint.h", "sim/wf_files.h"] if cosim else []
    return [HLS_SRC / name for name in (*names, "run_hls.tcl", *bench)]


def sources_folder(layer_id: str) -> Path:
    return Path("build/layers", layer_id, "hls")
