# A Zynq-7000, as a PYNQ overlay.

source [file join $wf::folder tcl zynq_buses.tcl]

proc wf::add_host {} {
    add_processor
    clock_core_from ps/FCLK_CLK0 ps/FCLK_RESET0_N
    connect core_clock/clk_out1 ps/M_AXI_GP0_ACLK ps/S_AXI_HP0_ACLK
    add_buses ps/M_AXI_GP0 ps/S_AXI_HP0 ps/S_AXI_HP0/HP0_DDR_LOWOCM 0x40400000 0x43C00000
}

# The boot loader configures the processor, not the bitstream. But PYNQ applies the design's clock
# divisors to the IO PLL as it finds it, so Vivado must assume the board's rate. Left alone it
# assumes 1600 MHz. Gigabit Ethernet is enabled only to make it choose 1000, as the boards do.
proc wf::add_processor {} {
    variable settings
    add_ip ps processing_system7
    apply_bd_automation -rule xilinx.com:bd_rule:processing_system7 -config [list \
        make_external "FIXED_IO, DDR" apply_board_preset [expr {$settings(board_part) ne ""}] \
        Master Disable Slave Disable] [cell ps]
    set properties {
        PCW_USE_M_AXI_GP0 1
        PCW_USE_S_AXI_HP0 1
        PCW_FPGA0_PERIPHERAL_FREQMHZ 100
    }
    if {$settings(board_part) eq ""} {
        lappend properties \
            PCW_PRESET_BANK1_VOLTAGE "LVCMOS 1.8V" \
            PCW_ENET0_PERIPHERAL_ENABLE 1 \
            PCW_ENET0_ENET0_IO "MIO 16 .. 27"
    }
    configure ps [dict merge $properties $settings(processing_system)]
    if {[get_property CONFIG.PCW_IO_IO_PLL_FREQMHZ [cell ps]] != $settings(io_pll_mhz)} {
        force_io_pll $settings(io_pll_mhz)
    }
    expect ps PCW_IO_IO_PLL_FREQMHZ $settings(io_pll_mhz)
}

# If Vivado chose otherwise after all. The crystal has 33.3 MHz, and FCLK0 must keep its 100.
proc wf::force_io_pll {mhz} {
    configure ps {PCW_OVERRIDE_BASIC_CLOCK 1}
    configure ps [dict create \
        PCW_IOPLL_CTRL_FBDIV [expr {round($mhz * 3 / 100.0)}] \
        PCW_FCLK0_PERIPHERAL_DIVISOR0 [expr {round($mhz / 100.0)}] \
        PCW_FCLK0_PERIPHERAL_DIVISOR1 1]
}
