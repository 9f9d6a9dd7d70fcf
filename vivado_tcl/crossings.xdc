# The shell's interrupt enters XDMA's clock through two flip-flops, in wf_interrupt_bridge.v.
# The interconnects and reset blocks bring the constraints for their own crossings.
set_false_path -to [get_pins -hierarchical -filter {NAME =~ */interrupt_bridge/*unsettled_reg/D}]
# The memory controller's calibration flag enters the core's clock likewise, in the shell's top.
set_false_path -to [get_pins -hierarchical -filter {NAME =~ */shell/*calibration_unsettled_reg/D}]
