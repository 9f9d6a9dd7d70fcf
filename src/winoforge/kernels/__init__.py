"""A module for each way of building ops: its unrollings, cycles, resources, weights and sources."""
