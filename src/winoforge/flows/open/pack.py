"""The `bitstream:<board>` stage of open tools: the trained values go into the routed design."""

import json
import shutil

import numpy as np

from winoforge.errors import WinoforgeError
from winoforge.families.roms import listed_roms
from winoforge.families.table import OPEN_TOOLS
from winoforge.flows.bitstream import Bitstream
from winoforge.flows.open.model import Route
from winoforge.flows.open.run import run_open_tool
from winoforge.runner.job import Job


def pack(job: Job) -> None:
    board, routed = job.params["board"], job.inputs["route"]
    part, tools = job.params["part"], OPEN_TOOLS[job.params["family"]]
    _, packer, unpacker = tools.programs
    folders = [folder for role, folder in job.inputs.items() if role.startswith("rom:")]
    files = {file.name: file for folder in folders for file in folder.iterdir()}
    files |= {file.name: file for role, file in job.inputs.items() if role == "identity"}
    contents = {rom: rom.read(files[rom.file]) for rom in listed_roms(routed)}

    job.progress("packing")
    places = tools.find_roms((routed / "placeholders.config").read_text(), contents)
    (job.work / "design.config").write_text(places.patched(contents))
    bitstream = f"design{tools.bitstream_suffix}"
    run_open_tool(job, packer, tools.pack_arguments(part, "design.config", bitstream), job.work)

    job.progress("reading the ROMs back")
    text = "unpacked.config" if unpacker else bitstream
    if unpacker:
        run_open_tool(job, unpacker, tools.unpack_arguments(part, bitstream, text), job.work)
    for rom, bits in places.read((job.work / text).read_text()).items():
        if not np.array_equal(bits, contents[rom]):
            raise WinoforgeError(
                f"{board}: {rom.file} reads back wrongly from the bitstream. "
                f"Check that {', '.join(filter(None, tools.programs))} come from one release."
            )
    shutil.move(job.work / bitstream, job.output(f"build/{board}/{bitstream}"))

    result = Route.load(routed / "route.json")
    Bitstream(
        clock_mhz=result.clock_mhz,
        fmax_mhz=result.fmax_mhz,
        fmax_leaves_out=tools.fmax_leaves_out,
        **result.used.model_dump(),
        available=result.available,
        setup_slack_ns=round(result.setup_slack_ns, 3),
        images_per_second=_images_per_second(job, result.clock_mhz),
    ).save(job.output(f"build/{board}/bitstream.json"))


def _images_per_second(job: Job, clock_mhz: float) -> float | None:
    """An array's bitstream has no rate of its own: that comes with each program."""
    if "pipeline" not in job.inputs:
        return None
    cycles: int = json.loads(job.inputs["pipeline"].read_bytes())["cycles_per_image"]
    return round(clock_mhz * 1e6 / cycles, 1)
