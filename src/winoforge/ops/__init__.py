"""A module for each op: its options, its shape, and what it means in floats and in integers."""
