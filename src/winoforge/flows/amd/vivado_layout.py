"""What lies in an AMD board's folder under build/, and which of its two tasks writes it."""

from pathlib import Path

from winoforge.links.parts import BlockDesign
from winoforge.resources import VIVADO_TCL

SHARED_SCRIPTS = ("cells", "project", "core", "implement")


def copied_files(design: BlockDesign) -> dict[str, Path]:
    """The packaged scripts and constraints, by their places in the board's folder."""
    places = [
        *("build.tcl", "build.sh"),
        *(f"tcl/{name}.tcl" for name in (*SHARED_SCRIPTS, design.kind, *design.scripts)),
        *(f"constraints/{name}" for name in design.constraints),
    ]
    return {place: VIVADO_TCL / Path(place).name for place in places}


def vivado_inputs(engine: str) -> list[str]:
    """What build.tcl reads, beside any HLS IP."""
    names = ["build.tcl", "settings.tcl", "constraints", "src", "tcl"]
    return [*names, "rtl"] if engine == "rtl" else names


def design_files(engine: str) -> list[str]:
    """Written by `blockdesign:<board>`."""
    names = ["README.md", "build.sh", *vivado_inputs(engine)]
    return [*names, "hls"] if engine == "hls" else names


def vivado_products(design: BlockDesign) -> list[str]:
    """Written by build.tcl, and kept by `bitstream:<board>`."""
    names = ["design.bit", "reports"]
    if design.overlay:
        names.append("design.hwh")
    if design.flash:
        names.append("flash")
    return names
