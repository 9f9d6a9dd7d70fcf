"""The core's SystemVerilog under a name of its own, with its ROMs' contents inside it."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from winoforge.families.resources import DEEPEST_IN_LOGIC
from winoforge.families.roms import Rom
from winoforge.ip.files import PACKETS, WEIGHTS_CHECK
from winoforge.links.weights_check import WeightsCheck
from winoforge.pipeline.layout import Pipeline
from winoforge.render import render

_LITERAL_BITS = 1024
_ROM_FILE = re.compile(r'"(\w+\.mem)"')


def write_sources(
    folder: Path,
    name: str,
    pipeline: Pipeline,
    rtl: Path,
    roms: Iterable[Rom],
    check: WeightsCheck | None = None,
) -> list[str]:
    """`rtl` is the flat folder of the core. Returns the files that `<name>.f` lists."""
    modules = {rom: f"{name}_rom_of_{Path(rom.file).stem}" for rom in roms}
    numbers = {rom.file: number for number, rom in enumerate(modules, 1)}
    written = set()
    for source in (*rtl.glob("*.sv"), *PACKETS, *([WEIGHTS_CHECK] if check else [])):
        target = folder / _renamed(source.name, name)
        target.write_text(_portable(source.read_text("utf-8"), name, numbers), "utf-8")
        written.add(target.name)

    for rom, module in modules.items():
        words = (int(word, 16) for word in (rtl / rom.file).read_text("ascii").split())
        render(
            "ip/contents.sv.j2",
            folder / f"{module}.sv",
            module=module,
            rom=rom,
            in_blocks=rom.depth > DEEPEST_IN_LOGIC,
            literals=(literal(word, rom.width) for word in words),
        )
        written.add(f"{module}.sv")
    if f"{name}_rom.sv" in written:  # in place of the one that reads a file
        render("ip/rom.sv.j2", folder / f"{name}_rom.sv", name=name, modules=modules.values())

    top = folder / f"{name}_axis.v"
    render(
        "ip/axis.v.j2", top, name=name, input=pipeline.input, output=pipeline.output, weights=check
    )
    listed = [*sorted(written), top.name]
    (folder / f"{name}.f").write_text("".join(f"{file}\n" for file in listed), "utf-8")
    return listed


def literal(value: int, bits: int) -> str:
    """A number in Verilog. A wide one is joined from pieces, a line each."""
    pieces = []
    for low in range(0, bits, _LITERAL_BITS):
        size = min(bits - low, _LITERAL_BITS)
        pieces.append(f"{size}'h{value >> low & (1 << size) - 1:x}")
    return pieces[0] if len(pieces) == 1 else "{" + ",\n        ".join(reversed(pieces)) + "}"


def _renamed(text: str, name: str) -> str:
    return re.sub(r"\bwf_", f"{name}_", text)


def _portable(text: str, name: str, rom_numbers: Mapping[str, int]) -> str:
    text = re.sub(r"\bWF_", f"{name.upper()}_", _renamed(text, name))
    text = _ROM_FILE.sub(lambda file: f"{rom_numbers[file[1]]} /* {file[1][:-4]} */", text)
    # Not every synthesiser defines SYNTHESIS, and not every simulator has $past.
    return text.replace("`ifndef SYNTHESIS", f"`ifdef {name.upper()}_ASSERTIONS")
