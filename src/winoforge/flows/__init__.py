"""From sources to a bitstream."""
