"""The `core` and `verilate` tasks of an array. Neither reads anything of a network."""

import shutil
from pathlib import Path

from winoforge.array.files import BENCH, PACKAGE_FILE, core_files
from winoforge.array.logic import Logic
from winoforge.engines.identity import logic_digest, write_identity
from winoforge.engines.verilate import PROGRAM, build_bench
from winoforge.render import render
from winoforge.runner.job import Job
from winoforge.runtime.array.shape import ArrayShape


def core(job: Job) -> None:
    folder = job.output("build/rtl")
    write_core(Logic.load(job.inputs["logic"]).shape, folder)
    write_identity(folder, [], logic=logic_digest([folder]))


def verilate(job: Job) -> None:
    program = job.output("build" / PROGRAM)
    shutil.copytree(job.inputs["rtl"], job.work, dirs_exist_ok=True)
    sources = (job.work / "core.f").read_text("utf-8").split()
    build_bench(job, sources, program, lint=False, bench=BENCH, top="wf_core")
    logic = shutil.copyfile(job.inputs["logic"], program.with_name(job.inputs["logic"].name))
    write_identity(program.parent, [program, logic], logic=logic_digest([job.work]))


def build_simulator(
    job: Job, shape: ArrayShape, program: Path, level: int = 1, lint: bool = True
) -> None:
    build_bench(job, write_core(shape, job.work), program, level, lint, bench=BENCH, top="wf_core")


def write_core(shape: ArrayShape, folder: Path) -> list[str]:
    """Writes the sources into one flat folder, and lists them in its core.f."""
    render("array/wf_core.sv.j2", folder / "wf_core.sv", shape=shape, ports=ports(shape))
    for file in core_files():
        shutil.copyfile(file, folder / file.name)
    others = sorted(file.name for file in core_files() if file != PACKAGE_FILE)
    sources = [PACKAGE_FILE.name, *others, "wf_core.sv"]
    (folder / "core.f").write_text("".join(f"{name}\n" for name in sources), "utf-8")
    return sources


def ports(shape: ArrayShape) -> list[tuple[str, int, str]]:
    """The direction, bits and name of each port of wf_core."""
    word = 8 * shape.word_bytes
    given = {
        **dict.fromkeys(("ap_clk", "ap_rst_n", "start", "cancel"), 1),
        **{"program_address": 32, "program_words": 24, "image_address": 32, "result_address": 32},
        **{"m_axi_arready": 1, "m_axi_rdata": word, "m_axi_rresp": 2, "m_axi_rlast": 1},
        **{"m_axi_rvalid": 1, "m_axi_awready": 1, "m_axi_wready": 1},
        **{"m_axi_bresp": 2, "m_axi_bvalid": 1},
    }
    made = {
        **{"busy": 1, "read_error": 1, "write_error": 1, "progress": 24, "multiplying": 1},
        **{"m_axi_araddr": 32, "m_axi_arlen": 8, "m_axi_arvalid": 1, "m_axi_rready": 1},
        **{"m_axi_awaddr": 32, "m_axi_awlen": 8, "m_axi_awvalid": 1},
        **{"m_axi_wdata": word, "m_axi_wlast": 1, "m_axi_wvalid": 1, "m_axi_bready": 1},
    }
    sides = (("input", given), ("output", made))
    return [(side, bits, name) for side, listed in sides for name, bits in listed.items()]
