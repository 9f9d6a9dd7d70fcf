"""How a host reaches the core."""
