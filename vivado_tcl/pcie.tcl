# A PCIe card. The host reaches the registers through XDMA's user BAR, and images and scores pass
# through DDR4. There are three clocks: XDMA's, the memory controller's and the core's.

proc wf::add_host {} {
    variable settings
    add_xdma
    add_ddr4
    clock_core_from dma/axi_aclk dma/axi_aresetn

    # The core's reset is the last to end, so it finds all three clocks running.
    add_interconnect control_bus dma/M_AXI_LITE shell/s_axi_control \
        {core_clock/clk_out1 dma/axi_aclk} core_reset/interconnect_aresetn
    add_interconnect memory_bus {dma/M_AXI shell/m_axi_gmem} ddr4/C0_DDR4_S_AXI \
        {core_clock/clk_out1 dma/axi_aclk ddr4/c0_ddr4_ui_clk} core_reset/interconnect_aresetn

    add_module interrupt_bridge $settings(interrupt_bridge)
    connect dma/axi_aclk interrupt_bridge/aclk
    connect dma/axi_aresetn interrupt_bridge/aresetn
    connect shell/interrupt interrupt_bridge/level
    connect interrupt_bridge/request dma/usr_irq_req
    connect dma/usr_irq_ack interrupt_bridge/acknowledge

    map dma/M_AXI_LITE [shell_registers] -offset 0x00000000 -range 0x00020000
    foreach master {dma/M_AXI shell/m_axi_gmem} {
        map $master [segment ddr4/C0_DDR4_MEMORY_MAP/C0_DDR4_ADDRESS_BLOCK] \
            -offset 0x80000000 -range [format 0x%08X [expr {$settings(ddr4_megabytes) << 20}]]
    }
}

proc wf::add_xdma {} {
    variable settings
    add_ip refclk_buffer util_ds_buf [dict merge {C_BUF_TYPE IBUFDSGTE} $settings(refclk)]
    add_clock_port pcie_refclk 100 refclk_buffer/CLK_IN_D

    # The host runtime relies on these, so they have the last word.
    add_ip dma xdma [dict merge $settings(xdma) {
        xdma_axi_intf_mm AXI_Memory_Mapped
        axilite_master_en true
        axilite_master_size 1
        axilite_master_scale Megabytes
        xdma_num_usr_irq 1
        cfg_mgmt_if false
    }]
    expect dma pciebar2axibar_axil_master 0
    connect refclk_buffer/IBUF_OUT dma/sys_clk_gt
    connect refclk_buffer/IBUF_DS_ODIV2 dma/sys_clk
    add_reset_port pcie_perstn ACTIVE_LOW dma/sys_rst_n
    add_bus_port pcie_lanes pcie_7x_mgt_rtl dma/pcie_mgt
}

proc wf::add_ddr4 {} {
    variable settings
    add_ip ddr4 ddr4 $settings(ddr4)
    add_clock_port ddr4_clock $settings(ddr4_clock_mhz) ddr4/C0_SYS_CLK
    add_reset_port ddr4_reset ACTIVE_HIGH ddr4/sys_rst
    add_bus_port ddr4_sdram ddr4_rtl ddr4/C0_DDR4

    add_ip memory_reset proc_sys_reset
    connect ddr4/c0_ddr4_ui_clk memory_reset/slowest_sync_clk
    connect ddr4/c0_ddr4_ui_clk_sync_rst memory_reset/ext_reset_in
    expect memory_reset C_EXT_RESET_HIGH 1
    connect memory_reset/peripheral_aresetn ddr4/c0_ddr4_aresetn
    connect ddr4/c0_init_calib_complete shell/memory_calibrated
}

proc wf::add_clock_port {name mhz load} {
    set port [create_bd_intf_port -mode Slave -vlnv xilinx.com:interface:diff_clock_rtl:1.0 $name]
    set_property CONFIG.FREQ_HZ [expr {round($mhz * 1e6)}] $port
    connect_bd_intf_net $port [interface $load]
}

proc wf::add_reset_port {name polarity load} {
    set port [create_bd_port -dir I -type rst $name]
    set_property CONFIG.POLARITY $polarity $port
    connect_bd_net $port [pin $load]
}

proc wf::add_bus_port {name type master} {
    set port [create_bd_intf_port -mode Master -vlnv xilinx.com:interface:$type:1.0 $name]
    connect_bd_intf_net $port [interface $master]
}

# The host needs nothing beside the bitstream.
proc wf::keep_host_products {} {}
