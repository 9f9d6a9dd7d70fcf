# A board with neither a processor nor PCIe. The shell is the serial link, and its pins are the
# design's ports. A button, low while pressed, resets everything.

proc wf::add_host {} {
    variable settings
    set mhz $settings(oscillator_mhz)
    set clock [create_bd_port -dir I -type clk -freq_hz [expr {$mhz * 1000000}] clk_${mhz}mhz]
    connect_bd_net $clock [pin core_clock/clk_in1]

    set button [create_bd_port -dir I -type rst reset_button]
    set_property CONFIG.POLARITY ACTIVE_LOW $button
    connect_bd_net $button [pin core_clock/resetn]
    connect_bd_net $button [pin core_reset/ext_reset_in]
    expect core_reset C_EXT_RESET_HIGH 0

    connect_bd_net [create_bd_port -dir I uart_rx] [pin shell/uart_rx]
    connect_bd_net [create_bd_port -dir O uart_tx] [pin shell/uart_tx]
    set leds [create_bd_port -dir O -from [expr {$settings(leds) - 1}] -to 0 led]
    connect_bd_net $leds [pin shell/led]
}

# The host needs nothing beside the bitstream.
proc wf::keep_host_products {} {}
