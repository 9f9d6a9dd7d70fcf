"""From a file or a raw array to the network's input. Boards do the same, so `runtime` has it."""

from winoforge.runtime.preprocess import (
    IMAGE_SUFFIXES,
    MAX_PIXELS,
    Preprocessing,
    UnreadableImage,
    radar_channels,
)

__all__ = ["IMAGE_SUFFIXES", "MAX_PIXELS", "Preprocessing", "UnreadableImage", "radar_channels"]
