"""A core as the open flow sees it: parts that are synthesised alone, and what joins them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from winoforge.flows.flow import IDENTITY, LAYERS, PIPELINE


@dataclass(frozen=True)
class Part:
    name: str  # in its task's name
    module: str
    rtl: Path
    folder: Path  # gets its count, and any netlist
    rom: Path | None = None


@dataclass(frozen=True)
class Design:
    parts: tuple[Part, ...]
    joints: Mapping[str, Path]  # folders with the sources between the board's top and the parts
    packed: Mapping[str, Path]  # what only `bitstream` reads, beside the parts' ROMs
    counts_every_family: bool = False  # also those that are not routed


# None of these files depends on a network. The shell uses some of the core's small modules.
ARRAY_DESIGN = Design(
    (Part("array", "wf_core", Path("build/rtl"), Path("build")),),
    {"shell": Path("build/shell"), "core": Path("build/rtl")},
    packed={},
    counts_every_family=True,
)


def pipeline_design(layer_ids: Sequence[str]) -> Design:
    folders = {layer: LAYERS / layer for layer in layer_ids}
    parts = tuple(
        Part(layer, f"wf_layer_{layer}", folder / "rtl", folder, folder / "rom")
        for layer, folder in folders.items()
    )
    return Design(parts, {"core": Path("build/core")}, {"pipeline": PIPELINE, "identity": IDENTITY})
