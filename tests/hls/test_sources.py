"""What g++ cannot tell about the sources, and the folder as Vitis HLS would compile it."""

import re

import numpy as np
import pytest

from tests.hls.amd import AMD_HEADERS
from tests.hls.builds import make_headers
from tests.hls.layers import design_with
from tests.networks import int_layer, random_arrays
from winoforge.errors import WinoforgeError
from winoforge.families.resources import DEEPEST_IN_LOGIC
from winoforge.kernels.winograd import Winograd2, Winograd4
from winoforge.render import render
from winoforge.resources import HLS_SRC
from winoforge.runner.job import local_job
from winoforge.runner.tools import Tool

HEADERS = sorted(HLS_SRC.glob("*.h"))
# g++ ignores a misspelt pragma, and Vitis HLS only warns.
PRAGMA = re.compile(
    r"inline|unroll|pipeline II=1 style=flp|pipeline off"
    r"|(?:array_partition|array_reshape) variable=(\w+) complete(?: dim=\d)?"
    r"|bind_op variable=(\w+) op=mul impl=dsp"
    r"|bind_storage variable=(\w+) type=(?:rom_np|ram_1wnr|ram_s2p impl=(?:bram|lutram|uram))"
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
    """The loops that take loadable weights run between images, and have no trips to count."""
    text = re.sub(
        r"(^(?:wait|fill|pass_bytes):\n.*|while \(bytes_come.*)", "", header.read_text(), flags=re.M
    )
    loops = re.findall(r"^( +)(?:for|while) \(.*\n(.*)", text, re.MULTILINE)
    stages = [indent for indent, pragma in loops if pragma != "#pragma HLS unroll"]
    pipelined = re.findall(r"^\w+:\n  (?:for|while) .*\n#pragma HLS pipeline", text, re.MULTILINE)
    assert len(stages) == len(pipelined) <= text.count("  WF_TRIP(")


@pytest.mark.parametrize("header", HEADERS, ids=lambda header: header.name)
def test_no_array_has_an_initialiser_that_could_become_a_loop(header):
    assert not re.findall(r"\] *=? *\{0?\}", header.read_text())


def test_no_recursive_function_is_left_for_synthesis(job):
    pool = design_with(int_layer("avg_pool", (4, 4, 1), kernel=(2, 2), stride=(2, 2)))
    for design, arrays in ((pool, {}), convolution()):
        folder = make_headers(job, design, arrays)
        flags = ["-std=c++14", "-O0", "-isystem", AMD_HEADERS]
        job.run("g++", [*flags, "-c", "wf_layer_dut.cpp", "-o", "dut.o"], folder)
        symbols = Tool("nm", ("nm",)).run(["-C", "dut.o"], folder)
        assert "wf::pass_through" in symbols
        assert not re.findall(r" wf::(?:bit_length|gcd|divisor_from)\(", symbols)


def test_the_plan_counts_the_banks_that_the_cpp_declares(job):
    layer = int_layer("conv", (12, 16, 8), filters=12, kernel=(3, 3), padding="same")
    kernels = [
        kernel
        for kind in (Winograd2, Winograd4)
        for number, unroll in enumerate(kind.unrollings(layer))
        if number % 7 == 0
        and (option := kind(layer, unroll, fused_pool=number % 2 == 0))
        and (kernel := option.complete(option.compute_steps))
    ]
    assert len(kernels) > 20
    lines = ['#include "wf_winograd.h"', "using namespace wf;"]
    for number, kernel in enumerate(kernels):
        design = kernel.design(f"n{number}")
        config = job.root / f"config{number}.h"
        render("hls/config.h.j2", config, top="", design=design, body=kernel.hls(design))
        lines.append(f'#include "{config.name}"')
        regroups = ("ToMultipliers", "FromMultipliers", "Raster")
        layouts = ["Window<{}>", *(f"Winograd<{{}}>::{name}" for name in regroups)]
        for layout, memory in zip(layouts, kernel.cpp_buffers(design.buffer_rows), strict=True):
            shape = layout.format(f"layer_n{number}::Config")
            width, cells = f"Banks<{shape}>::kWord * {shape}::kBits", f"Banks<{shape}>::"
            copies = f"{cells}kRows * {cells}kColumns * {cells}kWords"
            sizes = {width: memory.width, f"{cells}kDepth": memory.depth, copies: memory.copies}
            lines += [f'static_assert({cpp} == {size}, "");' for cpp, size in sizes.items()]
    lines.append(f'static_assert(kDeepestInLogic == {DEEPEST_IN_LOGIC}, "");')
    # One of the stage's three forms must be chosen, on either side of the depth for UltraRAM.
    lines += [
        f"auto stage{number} = &buffer<Winograd<layer_n{number}::Config>::Raster>;"
        for number in range(0, len(kernels), 4)
    ]
    (job.root / "banks.cpp").write_text("\n".join(lines))
    flags = ["-std=c++14", "-fsyntax-only", "-isystem", AMD_HEADERS, "-I", HLS_SRC]
    job.run("g++", [*flags, "-DWF_URAM_DEPTH=200", "banks.cpp"], job.root)


def test_a_new_weight_changes_one_file_and_a_new_folder_none(tmp_path):
    design, arrays = convolution()
    before = contents(make_headers(local_job(tmp_path / "a"), design, arrays))
    arrays["weights"][1, 1, 0, 0] ^= 1
    after = contents(make_headers(local_job(tmp_path / "b"), design, arrays))
    assert [name for name in before if before[name] != after[name]] == ["weights.h"]


@pytest.mark.parametrize("macros", [[], ["-DWF_NARROW_ROMS", "-DWF_BLOCKING_WRITES"]])
def test_the_test_bench_runs_on_amds_own_types_and_can_fail(job, macros):
    """Without the simulator's prefix every FIFO is an hls::stream."""
    folder = make_headers(job, *convolution(), cosim=True)
    warnings = ["-Wall", "-Wextra", "-Werror", "-Wno-unknown-pragmas", "-Wno-unused-label"]
    sources = ["testbench.cpp", "wf_layer_dut.cpp"]
    flags = ["-std=c++14", "-pedantic", *warnings, *macros, "-isystem", AMD_HEADERS]
    job.run("g++", [*flags, *sources, "-o", "bench"], folder)
    bench = Tool("bench", (str(folder / "bench"),))
    assert bench.run([], folder) == "The results equal the reference.\n"

    expected = np.fromfile(folder / "expected.bin", np.int16)
    expected[-1] ^= 1
    expected.tofile(folder / "expected.bin")
    with pytest.raises(WinoforgeError, match="the results differ"):
        bench.run([], folder)
