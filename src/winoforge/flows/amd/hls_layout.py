"""Where a layer's C++ and IP lie.

build/layers/<id>/hls/        sources and Tcl. They name no board and no clock, and a copy runs
                              anywhere: `vitis-run --mode hls --tcl run_hls.tcl`, with WF_PART and
                              WF_CLOCK_MHZ in the environment, leaves ip/<part>/ beside the script.
build/layers/<id>/ip/<part>/  the IP that `hls:<id>@<part>` made. It serves one device family, and
                              all of a layer's share one VLNV, so Vivado must be given only one.
build/layers/<id>/hls.<part>.json  that task's figures, which `hls:<id>` gathers in hls.json.
"""

from pathlib import Path

SCRIPT = "run_hls.tcl"


def ip_folder(layer_id: str, part: str) -> Path:
    return Path("build/layers", layer_id, "ip", part)


def result_file(layer_id: str, part: str | None = None) -> Path:
    return Path("build/layers", layer_id, f"hls.{part}.json" if part else "hls.json")
