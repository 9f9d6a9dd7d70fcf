"""What g++ cannot tell about the sources, and the folder as Vitis HLS would compile it."""

import re

import numpy as np
import pytest

from tests.hls.builds import make_headers
from tests.hls.layers import design_with
from tests.networks import int_layer, random_arrays
from winoforge.engines.cxx import open_headers
from winoforge.errors import WinoforgeError
from winoforge.resources import HLS_SRC
from winoforge.runner.job import local_job
from winoforge.runner.tools import Tool

HEADERS = sorted(HLS_SRC.glob("*.h"))
# g++ ignores a misspelt pragma, and Vitis HLS only warns.
PRAGMA = re.compile(
    r"inline|unroll|pipeline II=1 style=flp"
    r"|(?:array_partition|array_reshape) variable=(\w+) complete(?: dim=\d)?"
    r"|bind_op variable=(\w+) op=mul impl=dsp"
    r"|bind_storage variable=(\w+) type=rom_np"
    r"|dependence variable=(\w+) (?:inter RAW distance=\w+ true|intra false)"
    r"|reset variable=(\w+)"
)


def convolution():
    layer = int_layer("conv", (5, 6, 2), filters=3, kernel=(3, 3), padding="same", zero_point=7)
    design = design_with(layer, "winograd4", True, elements=6)
    return design, random_arrays(layer, np.random.default_rng(0))


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.mark.parametrize("header", HEADERS, ids=lambda header: header.name)
def test_pragmas_are_known_and_name_a_variable_declared_before(header):
    text = header.read_text()
    for line in re.finditer(r"#pragma (.*)", text):
        pragma = PRAGMA.fullmatch(line[1].removeprefix("HLS "))
        assert pragma and line[1].startswith("HLS "), line[0]
        code = re.sub(r"#pragma.*|//.*", "", text[: line.start()])
        for variable in filter(None, pragma.groups()):
            assert re.search(rf"[\w>&,] {variable}\b", code), line[0]


@pytest.mark.parametrize("header", HEADERS, ids=lambda header: header.name)
def test_each_loop_is_unrolled_or_a_stage_that_is_pipelined_and_counted(header):
    text = header.read_text()
    loops = re.findall(r"^( +)(?:for|while) \(.*\n(.*)", text, re.MULTILINE)
    stages = [indent for indent, pragma in loops if pragma != "#pragma HLS unroll"]
    pipelined = re.findall(r"^\w+:\n  (?:for|while) .*\n#pragma HLS pipeline", text, re.MULTILINE)
    assert len(stages) == len(pipelined) <= text.count("  WF_TRIP(")


def test_a_new_weight_changes_one_file_and_a_new_folder_none(tmp_path):
    design, arrays = convolution()
    before = contents(make_headers(local_job(tmp_path / "a"), design, arrays))
    arrays["weights"][1, 1, 0, 0] ^= 1
    after = contents(make_headers(local_job(tmp_path / "b"), design, arrays))
    assert [name for name in before if before[name] != after[name]] == ["weights.h"]


def test_the_test_bench_runs_on_amds_own_types_and_can_fail(job):
    """Without the simulator's prefix the ROMs are ap_int and every FIFO is an hls::stream."""
    folder = make_headers(job, *convolution(), cosim=True)
    warnings = ["-Wall", "-Wextra", "-Werror", "-Wno-unknown-pragmas", "-Wno-unused-label"]
    sources = ["testbench.cpp", "wf_layer_dut.cpp"]
    flags = ["-std=c++14", "-pedantic", *warnings, "-isystem", open_headers()]
    job.run("g++", [*flags, *sources, "-o", "bench"], folder)
    bench = Tool("bench", (str(folder / "bench"),))
    assert bench.run([], folder) == "The results equal the reference.\n"

    expected = np.fromfile(folder / "expected.bin", np.int16)
    expected[-1] ^= 1
    expected.tofile(folder / "expected.bin")
    with pytest.raises(WinoforgeError, match="the results differ"):
        bench.run([], folder)
