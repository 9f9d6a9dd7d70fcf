# Which pins AMD's IP has in a given configuration, and what they mean.
#
# A pin has dir and kind (clock, reset or signal). A reset has a polarity, or auto. A reset or a
# signal may have the clock pin that it is synchronous to. A bus has type, mode, its clocks, and for
# streams bits and last. `space` and `segment` tie address maps to buses.

proc pin {name dir kind args} {
    dict set ::shape pins $name [dict create dir $dir kind $kind {*}$args]
}

proc bus {name type mode args} {
    dict set ::shape buses $name [dict create type $type mode $mode {*}$args]
}

proc setting {name default} {
    lookup $::config $name $default
}

proc shape_of {script config} {
    set ::shape {pins {} buses {}}
    set ::config $config
    apply [list {} $script]
    return $::shape
}

set ip(util_ds_buf) {
    bus CLK_IN_D diff_clock slave
    pin IBUF_OUT out clock
    if {[setting C_BUF_TYPE IBUFDS] eq "IBUFDSGTE"} { pin IBUF_DS_ODIV2 out clock }
}

set ip(xdma) {
    if {[setting pl_link_cap_max_link_width X1] eq "X8"
        && [setting pl_link_cap_max_link_speed 2.5_GT/s] eq "8.0_GT/s"
        && [setting axi_data_width 64_bit] ne "256_bit"} {
        error "axi_data_width is out of range: Gen3 x8 takes 256_bit"
    }
    pin sys_clk in clock
    pin sys_clk_gt in clock
    pin sys_rst_n in reset polarity low
    pin axi_aclk out clock
    pin axi_aresetn out reset polarity low clock axi_aclk
    pin usr_irq_req in signal clock axi_aclk
    pin usr_irq_ack out signal clock axi_aclk
    bus pcie_mgt pcie_7x_mgt master
    if {[setting xdma_axi_intf_mm AXI_Memory_Mapped] eq "AXI_Memory_Mapped"} {
        bus M_AXI aximm master clocks axi_aclk space M_AXI
    }
    if {[setting axilite_master_en false]} {
        set scale [dict get {Kilobytes 10 Megabytes 20} [setting axilite_master_scale Megabytes]]
        bus M_AXI_LITE aximm master clocks axi_aclk space M_AXI_LITE \
            window [list 0 [expr {[setting axilite_master_size 1] << $scale}]]
    }
}

set ip(ddr4) {
    bus C0_SYS_CLK diff_clock slave
    bus C0_DDR4 ddr4 master
    bus C0_DDR4_S_AXI aximm slave clocks c0_ddr4_ui_clk \
        segment C0_DDR4_MEMORY_MAP/C0_DDR4_ADDRESS_BLOCK bytes 0x40000000
    pin sys_rst in reset polarity high
    pin c0_ddr4_ui_clk out clock
    pin c0_init_calib_complete out signal clock c0_ddr4_ui_clk
    pin c0_ddr4_ui_clk_sync_rst out reset polarity high clock c0_ddr4_ui_clk
    pin c0_ddr4_aresetn in reset polarity low clock c0_ddr4_ui_clk
}

set ip(clk_wiz) {
    pin clk_in1 in clock
    pin clk_out1 out clock
    if {[setting USE_LOCKED true]} { pin locked out signal }
    if {[setting USE_RESET true]} {
        if {[setting RESET_TYPE ACTIVE_HIGH] eq "ACTIVE_LOW"} {
            pin resetn in reset polarity low
        } else {
            pin reset in reset polarity high
        }
    }
}

set ip(proc_sys_reset) {
    pin slowest_sync_clk in clock
    pin ext_reset_in in reset polarity auto
    pin dcm_locked in signal optional 1
    pin interconnect_aresetn out reset polarity low clock slowest_sync_clk
    pin peripheral_aresetn out reset polarity low clock slowest_sync_clk
    pin peripheral_reset out reset polarity high clock slowest_sync_clk
}

set ip(smartconnect) {
    set clocks aclk
    for {set i 1} {$i < [setting NUM_CLKS 1]} {incr i} { lappend clocks aclk$i }
    foreach clock $clocks { pin $clock in clock }
    pin aresetn in reset polarity low clock aclk
    for {set i 0} {$i < [setting NUM_SI 2]} {incr i} {
        bus [format S%02d_AXI $i] aximm slave clocks $clocks
    }
    for {set i 0} {$i < [setting NUM_MI 1]} {incr i} {
        bus [format M%02d_AXI $i] aximm master clocks $clocks
    }
}

set ip(processing_system7) {
    bus DDR ddrx master
    bus FIXED_IO fixedio master
    pin FCLK_CLK0 out clock
    pin FCLK_RESET0_N out reset polarity low
    if {[setting PCW_USE_M_AXI_GP0 1]} {
        pin M_AXI_GP0_ACLK in clock
        bus M_AXI_GP0 aximm master clocks M_AXI_GP0_ACLK space Data window {0x40000000 0x80000000}
    }
    if {[setting PCW_USE_S_AXI_HP0 0]} {
        pin S_AXI_HP0_ACLK in clock
        bus S_AXI_HP0 aximm slave clocks S_AXI_HP0_ACLK \
            segment S_AXI_HP0/HP0_DDR_LOWOCM bytes 0x20000000
    }
}

set ip(zynq_ultra_ps_e) {
    if {[setting PSU__FPGA_PL0_ENABLE 1]} { pin pl_clk0 out clock }
    pin pl_resetn0 out reset polarity low
    foreach {number port window} {
        0 HPM0_FPD {0xA0000000 0xB0000000}
        1 HPM1_FPD {0xB0000000 0xC0000000}
        2 HPM0_LPD {0x80000000 0xA0000000}
    } {
        if {![setting PSU__USE__M_AXI_GP$number [expr {$number == 2}]]} continue
        set clock maxi[string tolower $port]_aclk
        pin $clock in clock
        bus M_AXI_$port aximm master clocks $clock space Data window $window
    }
    if {[setting PSU__USE__S_AXI_GP2 0]} {
        if {[setting PSU__SAXIGP2__DATA_WIDTH 128] ni {32 64 128}} { error "a width is out of range" }
        pin saxihp0_fpd_aclk in clock
        bus S_AXI_HP0_FPD aximm slave clocks saxihp0_fpd_aclk \
            segment SAXIGP2/HP0_DDR_LOW bytes 0x80000000
    }
}

set ip(axi_dma) {
    foreach clock {s_axi_lite_aclk m_axi_mm2s_aclk m_axi_s2mm_aclk} { pin $clock in clock }
    pin axi_resetn in reset polarity low clock s_axi_lite_aclk
    bus S_AXI_LITE aximm slave clocks s_axi_lite_aclk segment S_AXI_LITE/Reg bytes 0x10000
    bus M_AXI_MM2S aximm master clocks m_axi_mm2s_aclk space Data_MM2S
    bus M_AXI_S2MM aximm master clocks m_axi_s2mm_aclk space Data_S2MM
    bus M_AXIS_MM2S axis master clocks m_axi_mm2s_aclk last 1 \
        bits [setting c_m_axis_mm2s_tdata_width 32]
    bus S_AXIS_S2MM axis slave clocks m_axi_s2mm_aclk last 1 \
        bits [setting c_s_axis_s2mm_tdata_width 32]
    if {[setting c_include_sg 1]} {
        pin m_axi_sg_aclk in clock
        bus M_AXI_SG aximm master clocks m_axi_sg_aclk space Data_SG
    }
}

# What validation works out from a cell's neighbours and its other settings.
proc propagate {name} {
    set config [dict get $::cells $name config]
    switch -- [dict get $::cells $name ip] {
        proc_sys_reset {
            if {[dict exists $::driver $name/ext_reset_in]} {
                set source [pin_facts [dict get $::driver $name/ext_reset_in]]
                dict set config C_EXT_RESET_HIGH [expr {[lookup $source polarity] eq "high"}]
            }
        }
        axi_dma {
            if {[dict exists $::peer $name/S_AXIS_S2MM]} {
                set stream [bus_facts [dict get $::peer $name/S_AXIS_S2MM]]
                dict set config c_s_axis_s2mm_tdata_width [dict get $stream bits]
            }
        }
        xdma {
            set config [dict merge {pciebar2axibar_axil_master 0x0000000000000000} $config]
        }
        processing_system7 {
            set ethernet [lookup $config PCW_ENET0_PERIPHERAL_ENABLE 0]
            dict set config PCW_IO_IO_PLL_FREQMHZ [expr {$ethernet ? "1000.000" : "1600.000"}]
            if {[lookup $config PCW_OVERRIDE_BASIC_CLOCK 0]} {
                set mhz [expr {[dict get $config PCW_IOPLL_CTRL_FBDIV] * 100 / 3.0}]
                dict set config PCW_IO_IO_PLL_FREQMHZ [format %.3f $mhz]
            }
        }
        default return
    }
    reshape $name $config
}

# Every name used above must be one that the real IP has.
proc check_against_catalog {ip shape config} {
    # The catalogue lacks the Zynq UltraScale+.
    if {![dict size $::catalog] || $ip eq "zynq_ultra_ps_e"} return
    set real [dict get $::catalog ips $ip]
    foreach property [dict keys $config] {
        if {$property ni [dict get $real config]} { error "$ip has no property CONFIG.$property" }
    }
    dict for {name facts} [dict get $shape pins] {
        if {![dict exists $real pins $name]
            || [dict get $real pins $name] ni [list [dict get $facts dir] {}]} {
            error "the real $ip has no such pin as $name"
        }
    }
    dict for {name facts} [dict get $shape buses] {
        set kind [list type [dict get $facts type] mode [dict get $facts mode]]
        if {[list {*}[lookup [dict get $real interfaces] $name]] ne $kind} {
            error "the real $ip has no such interface as $name"
        }
        foreach {key names} {space address_spaces segment address_segments} {
            if {[dict exists $facts $key] && [dict get $facts $key] ni [dict get $real $names]} {
                error "the real $ip has no $key [dict get $facts $key]"
            }
        }
    }
}
