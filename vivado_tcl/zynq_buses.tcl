# What every Zynq overlay has beside its processor, the cell ps.

# `control` and `memory` are the processor's master and slave ports, which must run on the core's
# clock. `ddr` is the slave's segment.
proc wf::add_buses {control memory ddr dma_address shell_address} {
    variable settings
    if {$settings(engine) eq "array"} {
        set slaves shell/s_axi_control
        set masters {shell/m_axi_gmem shell/m_axi_gmem}
    } else {
        add_dma
        set slaves {dma/S_AXI_LITE shell/s_axi_control}
        set masters {dma/M_AXI_MM2S dma/Data_MM2S dma/M_AXI_S2MM dma/Data_S2MM}
    }
    add_interconnect control_bus $control $slaves \
        core_clock/clk_out1 core_reset/interconnect_aresetn
    add_interconnect memory_bus [dict keys $masters] $memory \
        core_clock/clk_out1 core_reset/interconnect_aresetn

    if {"dma/S_AXI_LITE" in $slaves} {
        map ps/Data [segment dma/S_AXI_LITE/Reg] -offset $dma_address -range 0x00010000
    }
    map ps/Data [shell_registers] -offset $shell_address -range 0x00020000
    dict for {master address_space} $masters {
        map $address_space [segment $ddr]
    }
}

# An array reads and writes memory itself. For a pipeline, an AXI DMA streams each batch through the
# shell and back, one packet each way.
proc wf::add_dma {} {
    variable settings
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
    connect core_clock/clk_out1 dma/s_axi_lite_aclk dma/m_axi_mm2s_aclk dma/m_axi_s2mm_aclk
    connect core_reset/peripheral_aresetn dma/axi_resetn
}

# PYNQ reads the design's description beside the bitstream.
proc wf::keep_host_products {} {
    file copy [product vivado/system.gen/sources_1/bd/system/hw_handoff/system.hwh] design.hwh
}
