"""Runs single layers in Verilator, many to a build."""

from pathlib import Path

import numpy as np
from jinja2 import StrictUndefined, Template

from tests.rtl.precompiled import quick_job
from winoforge.engines.rtl import gather, write_core, write_layer
from winoforge.engines.rtl_files import link_kernels
from winoforge.engines.sim import Simulator
from winoforge.engines.verilate import build_bench, build_core
from winoforge.pipeline.layout import Port
from winoforge.pipeline.task import arrays_of


class Rack:
    def __init__(self, folder, designs, arrays):
        self.designs = [d.model_copy(update={"id": f"dut{n}"}) for n, d in enumerate(designs)]
        job = quick_job(folder)
        self.roms, self.program = job.work, folder / "rack"
        self.width = max(max(*d.input_bits, d.output_bits) for d in designs)
        for design, values in zip(self.designs, arrays, strict=True):
            write_layer(design, values, folder / "parts", folder / "parts")
        for file in link_kernels():
            (folder / "parts" / file.name).write_bytes(file.read_bytes())
        template = Path(__file__).with_name("rack.sv.j2").read_text()
        top = Template(template, undefined=StrictUndefined, keep_trailing_newline=True)
        (folder / "parts/wf_probe.sv").write_text(
            top.render(designs=self.designs, width=self.width)
        )
        build_bench(job, gather([folder / "parts"], job.work), self.program, level=0)

    def run(self, index, inputs, mode):
        """`inputs` holds each port's images."""
        design = self.designs[index]
        (self.roms / "rack.mem").write_text(f"{index:x}\n")
        lanes = max(design.input_lanes)
        beats = [
            np.pad(images.reshape(len(images), -1, own), [(0, 0), (0, 0), (0, lanes - own)])
            for images, own in zip(inputs, design.input_lanes, strict=True)
        ]
        stream = np.concatenate(beats, axis=1)
        layer = design.layer
        given = Port(values=stream[0].size, lanes=lanes, field_bits=layer.input_format.field_bits)
        made = Port(
            values=design.output_values,
            lanes=design.output_lanes,
            field_bits=layer.output_format.field_bits,
        )
        simulator = Simulator(self.program, self.roms, given, made, design.cycles)
        return simulator.run(stream, mode)


def write_rtl(folder, network, plan):
    """The whole core in one flat folder, as build/rtl/ has it."""
    for layer in plan.layers:
        arrays = arrays_of(layer.design, network)
        write_layer(layer.design, arrays, folder / "parts", folder / "parts")
    write_core(plan.pipeline, folder / "parts")
    gather([folder / "parts"], folder / "rtl")
    return folder / "rtl"


def core_simulator(folder, network, plan, level=0):
    rtl = write_rtl(folder, network, plan)
    build_core(quick_job(folder), plan.pipeline, [rtl], folder / "wf_sim", level)
    return Simulator.of(plan.pipeline, folder / "wf_sim", rtl)
