"""Vitis HLS and Vivado: their scripts, runs and reports."""
