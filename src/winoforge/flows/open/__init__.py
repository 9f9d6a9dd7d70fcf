"""Yosys, nextpnr and a packer: resource counts, and bitstreams from open tools."""
