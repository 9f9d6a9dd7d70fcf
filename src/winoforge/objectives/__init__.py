"""What a network is for: its labels, its loss, and the measure of how well it does."""
