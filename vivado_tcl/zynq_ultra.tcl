# A Zynq UltraScale+, as a PYNQ overlay.

source [file join $wf::folder tcl zynq_buses.tcl]

proc wf::add_host {} {
    add_processor
    clock_core_from ps/pl_clk0 ps/pl_resetn0
    connect core_clock/clk_out1 ps/maxihpm0_fpd_aclk ps/saxihp0_fpd_aclk
    add_buses ps/M_AXI_HPM0_FPD ps/S_AXI_HP0_FPD ps/SAXIGP2/HP0_DDR_LOW 0xA0000000 0xA0020000
}

# The boot loader configures the processor, not the bitstream, and the board's preset tells Vivado
# how. PYNQ applies the design's clock divisors to the IO PLL, whichever PLL the design names.
proc wf::add_processor {} {
    variable settings
    add_ip ps zynq_ultra_ps_e
    apply_bd_automation -rule xilinx.com:bd_rule:zynq_ultra_ps_e -config {apply_board_preset 1} \
        [cell ps]
    # M_AXI_GP0 is the port HPM0_FPD, and S_AXI_GP2 is HP0_FPD.
    configure ps [dict merge {
        PSU__USE__M_AXI_GP0 1
        PSU__USE__M_AXI_GP1 0
        PSU__USE__M_AXI_GP2 0
        PSU__USE__S_AXI_GP2 1
        PSU__SAXIGP2__DATA_WIDTH 128
        PSU__FPGA_PL0_ENABLE 1
        PSU__CRL_APB__PL0_REF_CTRL__SRCSEL IOPLL
        PSU__CRL_APB__PL0_REF_CTRL__FREQMHZ 100
    } $settings(processing_system)]
}
