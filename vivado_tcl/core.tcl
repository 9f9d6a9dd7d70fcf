# What every board has: the shell and the network, on a clock and a reset of their own.
# An array lies inside its shell, so it has no layers and no streams.

proc wf::add_core {} {
    variable settings
    add_ip core_clock clk_wiz [dict create \
        PRIM_SOURCE No_buffer \
        CLKOUT1_REQUESTED_OUT_FREQ $settings(clock_mhz) \
        USE_LOCKED true \
        USE_RESET true \
        RESET_TYPE ACTIVE_LOW \
        RESET_PORT resetn]
    add_ip core_reset proc_sys_reset
    connect core_clock/clk_out1 core_reset/slowest_sync_clk
    connect core_clock/locked core_reset/dcm_locked

    add_module shell $settings(shell)
    connect core_clock/clk_out1 shell/ap_clk
    connect core_reset/peripheral_aresetn shell/ap_rst_n

    dict for {id vlnv} $settings(layers) {
        create_bd_cell -type ip -vlnv $vlnv layer_$id
        clock_core_cell layer_$id
    }
    dict for {name module} $settings(fifos_and_forks) {
        add_module $name $module
        clock_core_cell $name
    }
    dict for {master slave} $settings(streams) {
        connect_bus $master $slave
    }
}

# The shell passes the reset on, so that the host can reset the network.
proc wf::clock_core_cell {name} {
    connect core_clock/clk_out1 $name/ap_clk
    connect shell/core_rst_n $name/ap_rst_n
}

# The host link's clock and active-low reset are the source of the core's.
proc wf::clock_core_from {clock reset} {
    connect $clock core_clock/clk_in1
    connect $reset core_clock/resetn core_reset/ext_reset_in
    # The reset block takes its polarity from what drives it.
    expect core_reset C_EXT_RESET_HIGH 0
}
