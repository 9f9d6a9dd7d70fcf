"""The core as an IP for a design of the user's own."""
