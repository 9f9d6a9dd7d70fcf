"""Trains one network with Keras."""
