# A Zynq-7000, as a PYNQ overlay. An AXI DMA streams each batch from the processor's memory through
# the shell and back, one packet each way. The processor's ports run on the core's clock.

proc wf::add_host {} {
    variable settings
    add_processor
    clock_core_from ps/FCLK_CLK0 ps/FCLK_RESET0_N

    # 26 bits of length allow 64 MB a transfer. The default allows 16 kB.
    add_ip dma axi_dma [dict create \
        c_include_sg 0 \
        c_sg_length_width 26 \
        c_m_axi_mm2s_data_width $settings(bus_bits) \
        c_m_axis_mm2s_tdata_width $settings(bus_bits) \
        c_m_axi_s2mm_data_width $settings(bus_bits)]
    # This one follows the stream that it is given.
    expect dma c_s_axis_s2mm_tdata_width $settings(bus_bits)
    connect_bus dma/M_AXIS_MM2S shell/s_axis
    connect_bus shell/m_axis dma/S_AXIS_S2MM
    connect core_clock/clk_out1 ps/M_AXI_GP0_ACLK ps/S_AXI_HP0_ACLK \
        dma/s_axi_lite_aclk dma/m_axi_mm2s_aclk dma/m_axi_s2mm_aclk
    connect core_reset/peripheral_aresetn dma/axi_resetn

    add_interconnect control_bus ps/M_AXI_GP0 {dma/S_AXI_LITE shell/s_axi_control} \
        core_clock/clk_out1 core_reset/interconnect_aresetn
    add_interconnect memory_bus {dma/M_AXI_MM2S dma/M_AXI_S2MM} ps/S_AXI_HP0 \
        core_clock/clk_out1 core_reset/interconnect_aresetn

    map ps/Data [segment dma/S_AXI_LITE/Reg] -offset 0x40400000 -range 0x00010000
    map ps/Data [shell_registers] -offset 0x43C00000 -range 0x00020000
    foreach master {dma/Data_MM2S dma/Data_S2MM} {
        map $master [segment ps/S_AXI_HP0/HP0_DDR_LOWOCM]
    }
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

# PYNQ reads the design's description beside the bitstream.
proc wf::keep_host_products {} {
    file copy [product vivado/system.gen/sources_1/bd/system/hw_handoff/system.hwh] design.hwh
}
