"""Which hand-written files go into a layer's C++ folder."""

import re
from pathlib import Path

from winoforge.pipeline.design import Algorithm
from winoforge.resources import HLS_SRC

KERNELS: dict[Algorithm, str] = {
    "direct": "wf_convolution.h",
    "depthwise": "wf_convolution.h",
    "winograd2": "wf_winograd.h",
    "winograd4": "wf_winograd.h",
    "pool": "wf_pool.h",
    "global_pool": "wf_global_pool.h",
    "lookup": "wf_lookup.h",
    "add": "wf_add.h",
    "concat": "wf_concat.h",
    "fused": "wf_concat.h",
}


def copied_files(algorithm: Algorithm, cosim: bool) -> list[Path]:
    """The algorithm's kernels with all that they include, the script, and the bench's files."""
    names = ["wf_ports.h", KERNELS[algorithm]]
    for name in names:
        included = re.findall(r'#include "(wf_\w+\.h)"', (HLS_SRC / name).read_text("utf-8"))
        names += [other for other in included if other not in names]
    bench = ["sim/wf_endpoint.h", "sim/wf_files.h"] if cosim else []
    return [HLS_SRC / name for name in (*names, "run_hls.tcl", *bench)]
