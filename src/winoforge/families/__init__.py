"""Chip families: what a design's multipliers, memories and logic take of each."""
