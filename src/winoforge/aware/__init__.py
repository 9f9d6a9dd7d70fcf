"""Quantisation-aware training: the integer network learns to answer as the float one does."""
