"""The real tools, on a design that routes in seconds."""

import json
import random
import re
import shutil
from pathlib import Path

import pytest

from winoforge.errors import WinoforgeError
from winoforge.families.roms import Rom, list_roms
from winoforge.families.trellis_roms import RomMap
from winoforge.flows.bitstream import Bitstream
from winoforge.flows.open.model import Route, Synthesis
from winoforge.flows.open.pack import pack
from winoforge.flows.open.route import route
from winoforge.flows.open.synthesis import make_netlist, synthesise_part
from winoforge.resources import CONSTRAINTS, RTL_SRC
from winoforge.runner.job import local_job
from winoforge.runner.tools import run_tool

TINY = Path(__file__).parent / "tiny"
ROMS = [
    Rom("wide.mem", 40, 20),
    Rom("half.mem", 18, 1000),
    Rom("paged.mem", 8, 1500),
    Rom("nibble.mem", 4, 4096),
    Rom("pair.mem", 2, 8192),
    Rom("single.mem", 1, 16384),
]
CHIP = {"board": "tiny", "family": "ecp5", "part": "LFE5U-25F-6BG381C"}
IDENTITY = Rom("identity.mem", 32, 4)


def lay_out(folder):
    shutil.copytree(TINY, folder, dirs_exist_ok=True)
    for part, roms in (("layer", ROMS), ("top", [IDENTITY])):
        shutil.copy(RTL_SRC / "wf_rom.sv", folder / part)
        list_roms(folder / part, roms)
    held = [line for line in (CONSTRAINTS / "ulx3s.lpf").read_text().split("\n") if "held_" in line]
    with (folder / "top/board.lpf").open("a") as pins:
        print(*held, sep="\n", file=pins)
    (folder / "rom").mkdir()
    draw = random.Random(0)
    for rom in [*ROMS, IDENTITY]:
        # Synthesis from these words must keep every column, so none may be all zeros.
        words = [2**rom.width - 1, *(draw.getrandbits(rom.width) for _ in range(rom.depth - 1))]
        (folder / "rom" / rom.file).write_text("".join(f"{word:x}\n" for word in words))
    (folder / "pipeline.json").write_text(json.dumps({"cycles_per_image": 1000}))


def synthesise(folder, family="ecp5"):
    inputs = {"rtl": Path("layer"), "rom": Path("rom")}
    part = {"module": "wf_layer_mix", "folder": "build/layers/mix"}
    synthesise_part(local_job(folder, part | {"family": family, "suffix": ""}, inputs))
    return Synthesis.load(folder / "build/layers/mix/synth.json")


def place(folder, **changes):
    params = {
        **CHIP,
        "capacity": {"dsp": 28, "lut": 24288, "ff": 24288, "bram": 56},
        "clock_mhz": 25,
        "parts": [["mix", "wf_layer_mix"]],
    }
    inputs = {"core": "core", "top": "top", "netlist:mix": "build/layers/mix/netlist"}
    route(local_job(folder, params | changes, inputs))


def finish(folder):
    inputs = {
        "route": "build/tiny/route",
        "pipeline": "pipeline.json",
        "identity": "rom/identity.mem",
        "rom:mix": "rom",
    }
    pack(local_job(folder, CHIP, inputs))
    return (folder / "build/tiny/design.bit").read_bytes()


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a folder with $paces [é]")
    lay_out(folder)
    synthesise(folder)
    place(folder)
    finish(folder)
    return folder


@pytest.fixture
def copy(built, tmp_path):
    return shutil.copytree(built, tmp_path / "copy")


def test_patched_bitstream_equals_one_routed_with_the_real_contents(built, copy, monkeypatch):
    """Yosys lays the real words out in the block RAMs, and nothing is patched afterwards."""

    def write_real(rom, path, bits):
        padding = "0\n" * (len(bits) - rom.depth)
        path.write_text((built / "rom" / rom.file).read_text() + padding)

    def link_with_real_contents(job, family, sources, top, roms, target, parts):
        used = make_netlist(job, family, sources, top, roms, target, parts)
        real = json.loads(target.read_text())["modules"][top]["cells"]
        # Contents sway the names that Yosys makes up, and names sway the placer.
        netlist = json.loads(next(built.glob("work-*/design.json")).read_text())
        for name, cell in netlist["modules"][top]["cells"].items():
            if cell["type"] == "DP16KD":
                assert cell["parameters"] != real[name]["parameters"]
                cell["parameters"] = real[name]["parameters"]
        target.write_text(json.dumps(netlist))
        return used

    monkeypatch.setattr(Rom, "write", write_real)
    monkeypatch.setattr("winoforge.flows.open.route.make_netlist", link_with_real_contents)
    monkeypatch.setattr("winoforge.families.trellis_roms.RomMap", lambda *_: None)
    synthesise(copy)
    place(copy)
    run_tool("ecppack", ["build/tiny/route/placeholders.config", "direct.bit"], copy)

    assert (copy / "direct.bit").read_bytes() == (built / "build/tiny/design.bit").read_bytes()


def test_the_design_uses_every_port_width(built):
    config = (built / "build/tiny/route/placeholders.config").read_text()
    lines = [line for line in config.splitlines() if "DATA_WIDTH" in line]
    assert {int(line.split()[-1]) for line in lines} == {1, 2, 4, 9, 18, 36}


def test_counts_and_timing_are_recorded(built):
    layer = Synthesis.load(built / "build/layers/mix/synth.json")
    whole = Bitstream.load(built / "build/tiny/bitstream.json")
    assert (layer.dsp, layer.bram, layer.ff) == (1, 7, 14 + 36 + 1)
    assert (whole.dsp, whole.bram, whole.ff) == (1, 8, layer.ff + 2 + 1)
    assert whole.lut > layer.lut > 0
    assert whole.fmax_mhz > whole.clock_mhz == 25
    assert whole.images_per_second == 25_000
    path = Route.load(built / "build/tiny/route/route.json").critical_path
    assert path.logic_ns + path.routing_ns == pytest.approx(1000 / whole.fmax_mhz, abs=0.05)


def test_a_netlist_is_the_same_in_any_folder(built, tmp_path):
    lay_out(tmp_path)
    synthesise(tmp_path)
    netlist = "build/layers/mix/netlist/netlist.json"
    assert (tmp_path / netlist).read_bytes() == (built / netlist).read_bytes()


def test_a_patch_that_does_nothing_is_caught_by_reading_back(copy, monkeypatch):
    (copy / "build/tiny/design.bit").unlink()
    monkeypatch.setattr(RomMap, "patched", lambda self, contents: self._routed)
    with pytest.raises(WinoforgeError, match=r"wide\.mem reads back wrongly"):
        finish(copy)
    assert not (copy / "build/tiny/design.bit").exists()


def test_missed_timing_fails_with_both_placers_and_names_a_clock(copy, monkeypatch):
    monkeypatch.setattr("winoforge.families.trellis.EASY_MHZ", 400)
    with pytest.raises(WinoforgeError, match=r"timing is missed.*hardware\.clock_mhz to \d+"):
        place(copy, clock_mhz=400)
    placers = re.findall(r"--placer (\w+)", (copy / "job.log").read_text())
    assert placers[-2:] == ["heap", "static"]


def test_an_unconstrained_pin_fails(copy):
    pins = copy / "top/board.lpf"
    pins.write_text(pins.read_text().replace('LOCATE COMP "tx" SITE "L4";', ""))
    with pytest.raises(WinoforgeError, match="'tx' is unconstrained"):
        place(copy)


def test_a_design_over_capacity_is_stopped_before_routing(copy):
    with pytest.raises(WinoforgeError, match="needs 8 BRAM of 5"):
        place(copy, capacity={"dsp": 28, "lut": 24288, "ff": 24288, "bram": 5})


def test_the_pull_ups_of_pins_that_no_logic_reads_survive_routing(built):
    assert (built / "build/tiny/route/placeholders.config").read_text().count("PULLMODE UP") == 2
