"""Gives each layer a kernel and its own multipliers, and joins the layers with streams.

Data goes one way: options, choice, buffers, estimates. `planner` drives them.
"""
