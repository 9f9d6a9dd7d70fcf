"""Yosys, nextpnr and ecppack: resource counts and the ECP5 bitstream."""
