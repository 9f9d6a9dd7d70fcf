"""Where the packaged kernels, scripts and definitions are."""

from pathlib import Path

PACKAGE = Path(__file__).parent
BINDINGS = PACKAGE / "bindings"
BOARDS = PACKAGE / "boards"
CONSTRAINTS = PACKAGE / "constraints"
HLS_SRC = PACKAGE / "hls_src"
MODELS = PACKAGE / "models"
RTL_SRC = PACKAGE / "rtl_src"
TEMPLATES = PACKAGE / "templates"
VIVADO_TCL = PACKAGE / "vivado_tcl"
