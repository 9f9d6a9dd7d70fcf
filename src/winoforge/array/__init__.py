"""Compiles a network for one shared array of multipliers, and emulates and simulates that."""
