"""What a link tells the steps that build and deploy a board."""

from typing import Any

from pydantic import Field

from winoforge.frozen import Frozen

# What every host of an array needs of `runtime`, beside its link's `Connection`.
_OF_ARRAY = (
    "board",
    "connection",
    "device",
    "instructions",
    "network",
    "program",
    "registers",
    "shell",
)
ARRAY_MODULES = ("registers", "shell", *(f"array/{name}" for name in _OF_ARRAY))


class BlockDesign(Frozen):
    """What stands around the core in Vivado."""

    kind: str  # vivado_tcl/<kind>.tcl defines wf::add_host and wf::keep_host_products
    scripts: tuple[str, ...] = ()  # further ones in vivado_tcl/, which that one sources
    shell: str = "build/shell"  # the folder that has `shell_top` and its sources
    shell_top: str  # a module in plain Verilog
    settings: dict[str, Any]  # for the script, in wf::settings
    needs_bus_bits: bool = False  # the script also reads there the width of the shell's streams
    # Further Verilog files in rtl_src/, by the setting that is to hold each one's module name.
    modules: dict[str, str] = Field(default_factory=dict)
    constraints: tuple[str, ...] = ()  # in vivado_tcl/, beside the board's own
    flash: dict[str, Any] = Field(default_factory=dict)  # interface and megabytes, if it has one
    overlay: bool = False  # PYNQ loads it, from design.bit and design.hwh


class Deployment(Frozen):
    """What a host needs to reach the board."""

    driver: str  # its name in `runtime.drivers`, and accelerator.json's `kind`
    modules: tuple[str, ...]  # of `runtime`, beyond those that every board gets
    readme: str  # a template that extends host/README.md.j2
    # Further files in templates/. One that ends in .j2 is given `map`, `words` and more.
    files: tuple[str, ...] = ()
    baud: int | None = None
    after_loading: str = ""  # what the user must do once a bitstream is loaded

    def for_array(self, connection: str) -> "Deployment":
        """`connection` is the module of `runtime/array` that stands on these modules."""
        modules = tuple(dict.fromkeys((*self.modules, *ARRAY_MODULES, f"array/{connection}")))
        files = ("array_shell/wf_registers.h.j2", "host/wf_identity.h.j2")
        return self.model_copy(update={"modules": modules, "files": files})
