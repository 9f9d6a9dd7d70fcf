# Arty A7-100T. The pins are those of Digilent's Arty-A7-100-Master.xdc.
set_property CFGBVS VCCO [current_design]
set_property CONFIG_VOLTAGE 3.3 [current_design]

set_property -dict {PACKAGE_PIN E3 IOSTANDARD LVCMOS33} [get_ports clk_100mhz]
# Vivado derives the core's clock from this and the MMCM's dividers.
create_clock -name clk_100mhz -period 10.000 [get_ports clk_100mhz]

# The button RESET, low while pressed.
set_property -dict {PACKAGE_PIN C2 IOSTANDARD LVCMOS33} [get_ports reset_button]

# The adapter on the USB socket. The directions are the FPGA's; Digilent's names have the PC's.
set_property -dict {PACKAGE_PIN A9 IOSTANDARD LVCMOS33} [get_ports uart_rx]
set_property -dict {PACKAGE_PIN D10 IOSTANDARD LVCMOS33} [get_ports uart_tx]

set_property -dict {PACKAGE_PIN H5 IOSTANDARD LVCMOS33} [get_ports {led[0]}]
set_property -dict {PACKAGE_PIN J5 IOSTANDARD LVCMOS33} [get_ports {led[1]}]
set_property -dict {PACKAGE_PIN T9 IOSTANDARD LVCMOS33} [get_ports {led[2]}]
set_property -dict {PACKAGE_PIN T10 IOSTANDARD LVCMOS33} [get_ports {led[3]}]

# None of these keeps time with a clock. The inputs pass through synchronisers.
set_false_path -from [get_ports {reset_button uart_rx}]
set_false_path -to [get_ports {uart_tx led[*]}]
