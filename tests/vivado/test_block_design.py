"""The real Tcl, run under the model: sound designs pass, and each seeded fault is caught."""

import pytest

from winoforge.pipeline.model import Plan

BOARDS = ["kcu116", "pynq-z1", "pynq-z2", "zedboard", "kv260", "arty-a7-100t"]


@pytest.mark.parametrize("engine", ["hls", "rtl"])
@pytest.mark.parametrize("board", BOARDS)
def test_every_board_builds(make, board, engine):
    build = make(board, engine)
    result = build.by_hand()
    assert result.returncode == 0, result.stdout + result.stderr
    assert (build.folder / "design.bit").is_file()
    assert (build.folder / "design.hwh").is_file() == (board not in ("kcu116", "arty-a7-100t"))


@pytest.mark.parametrize("board", BOARDS)
def test_every_name_is_one_that_the_real_ip_has(make, real_names, board):
    result = make(board).by_hand()
    assert result.returncode == 0, result.stdout + result.stderr


def test_streams_follow_the_plan(make):
    build = make(engine="hls")
    assert build.by_hand("until", "design").returncode == 0
    assert not (build.folder / "design.bit").exists()
    words = build.saved("peer").split()
    peer = dict(zip(words[::2], words[1::2], strict=True))
    plan = Plan.load(build.root / "build/plan.json")
    sources = [link.source for link in plan.links]
    assert len(set(sources)) < len(sources), "the network should fork"
    for link in plan.links:
        end, depth = f"layer_{link.sink}/in{link.port}" if link.sink else "shell/from_core", 0
        while not (cell := peer[end].split("/")[0]).startswith(("layer_", "shell")):
            if "fifo" in cell:
                (wrapper,) = build.folder.glob(f"src/wf_{cell}_*.v")
                depth += int(wrapper.read_text().split(".DEPTH(")[1].split(")")[0])
            end = f"{cell}/in0"
        assert peer[end] == (f"layer_{link.source}/out0" if link.source else "shell/to_core")
        assert depth == link.depth


@pytest.mark.parametrize(
    ("vendor", "memory"), [({}, "ddr4_sdram_062"), ({"ddr4": "075e"}, "ddr4_sdram_075")]
)
def test_the_kcu116_is_what_the_host_expects(make, vendor, memory):
    build = make(vendor=vendor, hardware={"clock_mhz": {"KCU116": 200 / 3}})
    assert build.by_hand("until", "design").returncode == 0
    assert build.saved("cells", "ddr4", "C0_DDR4_BOARD_INTERFACE") == memory
    assert build.saved("cells", "core_clock", "CLKOUT1_REQUESTED_OUT_FREQ") == "66.667"
    assert build.saved("maps", "dma/M_AXI_LITE") == "shell/s_axi_control/reg0 {0 131072}"
    for space in ("dma/M_AXI", "shell/m_axi_gmem"):
        assert build.saved("maps", space).endswith(f"{{{0x8000_0000} {1 << 30}}}")


PCIE, ZYNQ, CORE = "tcl/pcie.tcl", "tcl/zynq.tcl", "tcl/core.tcl"
DMA, ULTRA, SERIAL = "tcl/zynq_buses.tcl", "tcl/zynq_ultra.tcl", "tcl/serial.tcl"
BOARD_OF = {ZYNQ: "pynq-z2", DMA: "pynq-z2", ULTRA: "kv260", SERIAL: "arty-a7-100t"}
FAULTS = {
    "unknown command": (CORE, "create_bd_cell", "create_bd_cel", "invalid command name"),
    "command of Tcl 8.6": (CORE, "variable settings", "lmap x {} {}", "invalid command name"),
    "unknown option": (PCIE, "-type rst", "-kind rst", "unknown option -kind"),
    "unknown IP": (CORE, "clk_wiz", "clock_wizard", "unknown IP"),
    "pinned version": (CORE, "clk_wiz", "clk_wiz:6.0", "is pinned"),
    "unknown port property": (PCIE, "CONFIG.POLARITY", "CONFIG.SENSE", "no property"),
    "unknown pin": (PCIE, "dma/sys_clk_gt", "dma/sys_gt_clk", "unknown pin dma/sys_gt_clk"),
    "unknown pin of ours": (PCIE, "shell/interrupt ", "shell/irq ", "unknown pin shell/irq"),
    "unknown interface": (DMA, "shell/s_axis", "shell/in0", "unknown interface shell/in0"),
    "disabled interface": (PCIE, "master_en true", "master_en false", "unknown interface dma/M"),
    "open clock": (ZYNQ, " ps/S_AXI_HP0_ACLK", "", "open clock ps/S_AXI_HP0_ACLK"),
    "open reset": (CORE, "connect shell/core_rst_n", "list", "open reset layer_"),
    "open stream": (DMA, "connect_bus shell/m_axis", "list", "open interface"),
    "reset of the wrong polarity": (CORE, "peripheral_aresetn", "peripheral_reset", "polarity"),
    "port of the wrong polarity": (PCIE, "ACTIVE_HIGH", "ACTIVE_LOW", "wrong polarity"),
    "stream widths": (DMA, "tdata_width $settings(bus_bits)", "tdata_width 32", "ed widths"),
    "stream clocks": (
        DMA,
        " dma/m_axi_s2mm_aclk\n",
        "\n    connect ps/FCLK_CLK0 dma/m_axi_s2mm_aclk\n",
        "mismatched clocks",
    ),
    "bus clocks": (PCIE, " ddr4/c0_ddr4_ui_clk}", "}", "mismatched clocks"),
    "reset from another clock": (
        PCIE,
        "connect memory_reset/peripheral_aresetn",
        "connect dma/axi_aresetn",
        "mismatched clocks",
    ),
    "interrupt with no crossing": (
        PCIE,
        "connect interrupt_bridge/request",
        "connect shell/interrupt",
        "with no synchroniser",
    ),
    "unmapped address": (PCIE, "master {dma/M_AXI shell/m_axi_gmem}", "master dma/M_AXI", "unmap"),
    "overlapping addresses": (ZYNQ, "0x43C00000", "0x40400000", "overlapping addresses"),
    "registers outside the BAR": (PCIE, "-offset 0x00000000", "-offset 0x00100000", "outside"),
    "Gen3 x8 at 64 bits": ("settings.tcl", "256_bit", "64_bit", "out of range"),
    "PLL at another rate": (ZYNQ, "FREQMHZ $settings(io_pll_mhz)", "FREQMHZ 1200", "is '1000"),
    "calibration flag left open": (PCIE, "connect ddr4/c0_init", "# ", "memory_calibrated"),
    "a port that the preset enables": (
        ULTRA,
        "M_AXI_GP1 0",
        "M_AXI_GP2 0",
        "open clock ps/maxihpm1",
    ),
    "registers outside HPM0": (ULTRA, "0xA0020000", "0x43C00000", "outside"),
    "an option of another rule": (ULTRA, "preset 1", "preset 1 Master Disable", "no option Master"),
    "port left open": (SERIAL, "connect_bd_net $leds", "list", "open signal /led"),
    "port of the wrong width": (SERIAL, "$settings(leds) - 1", "7", "mismatched widths"),
    "oscillator at another rate": (SERIAL, "* 1000000", "* 500000", "clk_100mhz lacks 20.000"),
    "constraint on no port": ("constraints/board.xdc", "s pcie_perstn", "s perst", "name no port"),
    "constraint on no pin": ("constraints/crossings.xdc", "unsettled", "first", "name no pin"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_seeded_fault_is_caught(make, fault):
    file, old, new, message = FAULTS[fault]
    build = make(BOARD_OF.get(file, "kcu116"))
    build.edit(file, old, new)
    result = build.by_hand()
    assert result.returncode == 1
    assert message in result.stdout
    assert not (build.folder / "design.bit").exists()


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        (PCIE, "cfg_mgmt_if", "cfg_mgmt", "xdma has no property CONFIG.cfg_mgmt"),
        ("settings.tcl", "ddr4_sdram_062", "ddr4_sdram_c1", "no interface ddr4_sdram_c1"),
    ],
)
def test_an_unknown_property_is_caught(make, real_names, file, old, new, message):
    build = make()
    build.edit(file, old, new)
    assert message in build.by_hand().stdout


def test_a_pin_with_no_place_is_caught(make):
    build = make("arty-a7-100t")
    build.edit("constraints/board.xdc", "PACKAGE_PIN T9 ", "")
    assert "the port led[2] lacks PACKAGE_PIN" in build.by_hand().stdout


def test_the_kv260_is_what_pynq_expects(make):
    build = make("kv260")
    assert build.by_hand("until", "design").returncode == 0
    assert build.saved("cells", "ps", "PSU__CRL_APB__PL0_REF_CTRL__SRCSEL") == "IOPLL"
    assert build.saved("maps", "ps/Data", "dma/S_AXI_LITE/Reg") == f"{0xA000_0000} 65536"
    assert build.saved("maps", "dma/Data_S2MM") == f"ps/SAXIGP2/HP0_DDR_LOW {{0 {1 << 31}}}"


@pytest.mark.parametrize("engine", ["hls", "rtl"])
def test_the_plan_s_ultra_ram_reaches_every_ram_and_renames_its_ip(make, engine):
    plain = make("kv260", engine, "plain").folder
    build = make("kv260", engine, uram_depths={"xck26-sfvc784-2LV-c": 600})
    rams = list(build.folder.rglob("wf_ram.sv"))
    assert rams
    assert all(ram.read_text().startswith("`define WF_URAM_DEPTH 600\n") for ram in rams)
    assert not any("`define" in ram.read_text() for ram in plain.rglob("wf_ram.sv"))
    assert (plain / "settings.tcl").read_text() != (build.folder / "settings.tcl").read_text()
    if engine == "hls":
        assert "WF_URAM_DEPTH=600" in (build.folder / "hls/target.sh").read_text()
    assert build.by_hand().returncode == 0


def test_the_pll_is_set_outright_if_ethernet_does_not_set_it(make):
    build = make("pynq-z2")
    build.edit(ZYNQ, "PERIPHERAL_ENABLE 1", "PERIPHERAL_ENABLE 0")
    result = build.by_hand()
    assert result.returncode == 0, result.stdout
    assert float(build.saved("cells", "ps", "PCW_IO_IO_PLL_FREQMHZ")) == 1000


def test_layers_of_different_widths_are_caught(make):
    build = make()
    (wrapper,) = build.folder.glob("rtl/dense/wf_layer_dense_*.v")
    build.edit(wrapper, "input wire [", "input wire [16")
    assert "mismatched widths" in build.by_hand().stdout


def test_a_property_that_vivado_ignores_is_read_back(make, monkeypatch):
    monkeypatch.setenv("MODEL_FAULTS", "ignore select_quad")
    result = make().by_hand()
    assert result.returncode == 1
    assert "dma: CONFIG.select_quad is '', not 'GTY_Quad_225'" in result.stdout


def test_a_missing_rom_is_an_error(make):
    build = make()
    (build.folder / "src/identity.mem").unlink()
    assert "could not open src/identity.mem" in build.by_hand().stdout
