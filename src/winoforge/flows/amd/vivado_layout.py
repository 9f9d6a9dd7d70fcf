"""What lies in an AMD board's folder under build/, and which of its two tasks writes it."""

from pathlib import Path

from winoforge.config.board import Board


def board_folder(board: Board) -> Path:
    return Path("build", board.name)


def vivado_inputs(engine: str) -> list[str]:
    """What build.tcl reads, beside any HLS IP."""
    names = ["build.tcl", "settings.tcl", "constraints", "src", "tcl"]
    return [*names, "rtl"] if engine == "rtl" else names


def design_files(engine: str) -> list[str]:
    """Written by `blockdesign:<board>`."""
    names = ["README.md", "build.sh", *vivado_inputs(engine)]
    return [*names, "hls"] if engine == "hls" else names


def vivado_products(board: Board) -> list[str]:
    """Written by build.tcl, and kept by `bitstream:<board>`."""
    names = ["design.bit", "reports"]
    if board.kind == "zynq":
        names.append("design.hwh")
    if board.pcie and board.pcie.flash:
        names.append("flash")
    return names
