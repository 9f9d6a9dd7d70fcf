"""Board folders made by the real tasks from a small network, and the model of Vivado."""

import importlib
import json
import re
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

from tests.networks import int_network, stack
from winoforge.config.project import Project
from winoforge.engines.hls_files import sources_folder
from winoforge.flows.amd.hls import HlsResult, PartResult
from winoforge.flows.amd.hls_layout import ip_folder, result_file
from winoforge.flows.amd.hls_report import HlsResources, Synthesis
from winoforge.flows.boards import open_board
from winoforge.pipeline.identifiers import layer_ids
from winoforge.runner.job import local_job
from winoforge.tasks import boards, hls, plan, rtl, shell
from winoforge.tasks.context import Context

MODEL = Path(__file__).parent / "model/vivado.tcl"


def branching_network(seed=0):
    """It has forks at the input and inside, a layer with two inputs, and a name to be made safe."""
    conv = {"filters": 3, "kernel": (3, 3), "padding": "same"}
    layers = stack(
        (4, 4, 3),
        ("conv [$1]", "conv", conv),
        ("side", "conv", {"filters": 3}),
        ("sum", "add", {"inputs": ("conv [$1]", "side")}),
        ("dense", "dense", {"filters": 3}),
    )
    return int_network(layers, seed)


class Build:
    """Runs tasks in this process, with no freshness check."""

    def __init__(self, root, board, engine, network=None, **settings):
        self.root, self.board = root, open_board(root, board)
        self.folder = root / "build" / self.board.name
        self.uram_depths = settings.pop("uram_depths", {})
        hardware = {"engine": engine, "multipliers": 8, **settings.pop("hardware", {})}
        project = Project.model_validate(
            {"dataset": {"source": "."}, "model": "-", "hardware": hardware, **settings}
        )
        self.ids = list(
            layer_ids(
                layer.name for layer in (network or branching_network()).graph.layers
            ).values()
        )
        outline = SimpleNamespace(
            layer_ids=self.ids, op_modules=list, node_ops=(), architecture="pipeline"
        )
        context = Context(root, project, (self.board,), outline)
        groups = (plan, rtl, hls, shell, boards)
        self.steps = {step.name: step for group in groups for step in group.steps(context)}

    def run(self, name):
        step = self.steps[name]
        for output in (self.root / path for path in step.outputs):
            shutil.rmtree(output) if output.is_dir() else output.unlink(missing_ok=True)
        job = local_job(self.root, step.params, step.inputs)
        module, function = step.run.split(":")
        getattr(importlib.import_module(module), function)(job)
        assert all((self.root / path).exists() for path in step.outputs)
        return job

    def prepare(self):
        """Everything that the block design is made from, for both engines."""
        (self.root / "build").mkdir(exist_ok=True)
        branching_network().save(self.root / "build/quantized.npz")
        per_layer = [f"{task}:{id_}" for id_ in self.ids for task in ("rtl", "headers")]
        for name in ("plan", *per_layer, "core", "regmap", "identity"):
            self.run(name)

    def design(self):
        if self.board.uram:
            self.root.joinpath("build/uram.json").write_text(json.dumps(self.uram_depths))
        if f"top:{self.board.name}" in self.steps:
            self.run(f"top:{self.board.name}")
        self.run(f"blockdesign:{self.board.name}")
        return self

    def bitstream(self):
        return self.run(f"bitstream:{self.board.name}")

    def fake_hls_results(self, **used):
        """What `hls:<id>@<part>` leaves."""
        used = HlsResources(**{"bram_18k": 1, "dsp": 2, "ff": 9, "lut": 9, "uram": 0} | used)
        unused = dict.fromkeys(("latency_best", "latency_worst", "interval_min", "interval_max"))
        synthesis = Synthesis(
            **unused,
            **dict.fromkeys(("version", "part", "top", "pipeline_type"), ""),
            **dict.fromkeys(("target_ns", "uncertainty_ns", "estimated_ns"), 1),
            used=used,
            available=used,
            loops=(),
        )
        part = PartResult(
            clock_mhz=1, synthesis=synthesis, achieved_ii=1, cosim="not run", warnings=()
        )
        for id_ in self.ids:
            target = self.root / ip_folder(id_, self.board.part)
            fake_ip(self.root / sources_folder(id_), id_, target)
            result = HlsResult(id=id_, parts={self.board.part: part})
            result.save(self.root / result_file(id_, self.board.part))
        return self

    def by_hand(self, *arguments):
        """Runs build.tcl in the board's folder, with any HLS IP in place."""
        if (self.folder / "hls").is_dir():
            for id_ in self.ids:
                fake_ip(self.folder / "hls" / id_, id_, self.folder / "ip" / id_)
        command = ["tclsh", MODEL, "-mode", "batch", "-source", "build.tcl", "-tclargs", *arguments]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)

    def saved(self, *keys):
        """A value from the design as the model last saved it."""
        script = "puts [dict get [read [open model/design.tcl]] {*}$argv]"
        command = ["tclsh", "/dev/stdin", *keys]
        return subprocess.check_output(command, cwd=self.folder, input=script, text=True).strip()

    def edit(self, path, old, new):
        file = self.folder / path
        text = file.read_text()
        assert old in text
        file.write_text(text.replace(old, new, 1))


def fake_ip(sources, layer_id, target):
    """An IP with the ports that the layer's C++ declares, and always the same revision."""
    top = f"wf_layer_{layer_id}"
    ports = re.findall(
        r"ap_uint<(\d+)>\s*>\s*&\s*(in\d+|out\d+|weights)", (sources / f"{top}.cpp").read_text()
    )
    assert ports
    verilog = target / "hdl/verilog"
    verilog.mkdir(parents=True, exist_ok=True)
    (verilog / f"{top}.v").write_text(
        "".join(
            f"{'out' if name == 'out0' else 'in'}put [{int(bits) - 1}:0] {name}_TDATA;\n"
            for bits, name in ports
        )
    )
    (verilog / "rom.dat").write_text("00\n")
    names = {"vendor": "xilinx.com", "library": "hls", "name": top}
    (target / "component.xml").write_text(
        "".join(f"<spirit:{tag}>{text}</spirit:{tag}>\n" for tag, text in names.items())
        + "<xilinx:coreRevision>2114170902</xilinx:coreRevision>\n"
    )


def catalog_as_tcl(path):
    """The names in a catalogue of real IP, as the model reads them."""

    def tcl(value):
        if isinstance(value, dict):
            value = [each for pair in value.items() for each in pair]
        return "{" + (" ".join(map(tcl, value)) if isinstance(value, list) else value or "") + "}"

    catalog = json.loads(path.read_bytes())
    keys = ("config", "pins", "interfaces", "address_spaces", "address_segments")
    ips = {name: {key: ip[key] for key in keys} for name, ip in catalog["ips"].items()}
    boards = {name: list(board["interfaces"]) for name, board in catalog["boards"].items()}
    return f"set catalog {tcl({'ips': ips, 'boards': boards})}\n"
