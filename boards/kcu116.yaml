name: kcu116
family: xcup
link: xdma
flow: vivado
part: xcku5p-ffvb676-2-e
clock_mhz: 150
capacity: {dsp: 1824, lut: 216960, ff: 433920, bram: 480}
# A placed XDMA Gen3 x4, DDR4 and SmartConnect take 40,209 LUT, 48,486 FF, 75.5 BRAM36 and 3 DSP.
# The rest is an allowance for x8 and the shell.
reserved: {dsp: 3, lut: 55000, ff: 70000, bram: 110}
# Earlier board files have other names for the memory.
board_part: xilinx.com:kcu116:part0:1.5
pcie:
  xdma:
    PCIE_BOARD_INTERFACE: pci_express_x8
    SYS_RST_N_BOARD_INTERFACE: pcie_perstn
    mode_selection: Advanced
    en_gt_selection: true
    select_quad: GTY_Quad_225
    pl_link_cap_max_link_width: X8
    pl_link_cap_max_link_speed: 8.0_GT/s
    axi_data_width: 256_bit
    axisten_freq: 250
  refclk:
    DIFF_CLK_IN_BOARD_INTERFACE: pcie_refclk
    USE_BOARD_FLOW: true
  ddr4:
    C0_CLOCK_BOARD_INTERFACE: default_sysclk1_300
    RESET_BOARD_INTERFACE: reset
  ddr4_variants:
    062E: {C0_DDR4_BOARD_INTERFACE: ddr4_sdram_062} # MT40A256M16LY-062E, on newer boards
    075E: {C0_DDR4_BOARD_INTERFACE: ddr4_sdram_075} # MT40A256M16GE-075E
  ddr4_clock_mhz: 300
  ddr4_megabytes: 1024
  flash: {interface: SPIx8, megabytes: 256}
memory: {megabytes: 1024, bytes_per_cycle: 32, latency: 100} # a cautious model of the DDR4, for the array
